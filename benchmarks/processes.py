"""Times calls and commands, and runs servers."""

import contextlib
import itertools
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import psutil
import urllib3

ASKALIKE = (sys.executable, "-m", "askalike")


@dataclass(frozen=True, order=True)
class Ran:
    seconds: float
    megabytes: int
    """At its peak."""
    output: bytes


def timed(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def peak_megabytes(process: psutil.Process, has_ended: Callable[[], bool]) -> int:
    """Waits, and gives the most that a process and its descendants held together meanwhile."""
    peak, family = 0, [process]
    for look in itertools.count():
        if has_ended():
            break
        with contextlib.suppress(psutil.Error):
            if look % 50 == 0:  # Listing them is slow.
                family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(it.memory_info().rss for it in family))
        time.sleep(0.02)
    return peak // 10**6


def command(arguments: Sequence[object], environment: Mapping[str, str] | None = None) -> Ran:
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        started = time.perf_counter()
        process = psutil.Popen(
            [*map(str, arguments)],
            env=os.environ | dict(environment or {}),
            stdout=output,
            stderr=errors,
        )
        peak = peak_megabytes(process, lambda: process.poll() is not None)
        seconds = time.perf_counter() - started
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            sys.exit(errors.read().decode())
        return Ran(seconds, peak, output.read())


@contextlib.contextmanager
def running(arguments: Sequence[str], environment: Mapping[str, str]) -> Iterator[psutil.Popen]:
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with psutil.Popen(arguments, env=os.environ | dict(environment), **quiet) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextlib.contextmanager
def serving(arguments: Sequence[str], environment: Mapping[str, str]) -> Iterator[str]:
    """Gives the server's address, once it answers."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with running([*arguments, "--port", str(port)], environment):
        url, retries = (
            f"http://127.0.0.1:{port}",
            urllib3.Retry(120, backoff_factor=1, backoff_max=1),
        )
        urllib3.request("GET", f"{url}/health", retries=retries, timeout=120)
        yield url
