"""Run one server in the foreground: `python -m tests.servers opensearch`."""

import argparse
import contextlib
import signal

from tests.servers import ENGINES, SERVERS

parser = argparse.ArgumentParser(prog="python -m tests.servers", description=__doc__)
parser.add_argument("name", choices=SERVERS)
parser.add_argument("--port", type=int, help="default: any free one")
parser.add_argument("--heap", default="2g", help="an engine's Java heap (default: %(default)s)")
arguments = parser.parse_args()

options = {"heap": arguments.heap, "optimise": True} if arguments.name in ENGINES else {}
signal.signal(signal.SIGTERM, signal.default_int_handler)
with (
    contextlib.suppress(KeyboardInterrupt),
    SERVERS[arguments.name](port=arguments.port, **options) as server,
):
    print(server.url, flush=True)
    server.wait()
