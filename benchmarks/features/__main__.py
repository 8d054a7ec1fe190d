"""Seconds that every feature takes through each interface. Needs an idle machine.

python -m benchmarks.features DATA [--store LOCATION] [--large 3000] [--interfaces library,cli]

The inputs are in both languages: a small and a large set of questions, and posts with long bodies.
"""

import argparse
import tempfile
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

import httpx

from askalike import Collection
from benchmarks.datasets import print_header, print_row
from benchmarks.features.inputs import Input, as_lines, inputs
from benchmarks.features.interfaces import SOURCE_INDEX, CommandLine, Http, Interface, Jobs, Library
from benchmarks.processes import ASKALIKE, running, serving, timed
from tests.servers import SERVERS

FEATURES = (
    *("index", "index_again", "attach", "search", "filtered_search", "compare", "rerank"),
    *("duplicates", "cluster", "gaps", "export", "train"),
)
INTERFACES = ("library", "cli", "http", "worker")

Opener = Callable[[str, str, Input, Path], Interface]


@contextmanager
def opened(interface: str, store: str) -> Iterator[Opener]:
    if interface in ("library", "cli"):
        yield Library if interface == "library" else CommandLine
        return
    with ExitStack() as stack:
        settings = {"ASKALIKE_STORE": store}
        if interface == "worker":
            settings["ASKALIKE_BROKER"] = stack.enter_context(SERVERS["valkey"]()).url
            stack.enter_context(running([*ASKALIKE, "worker", "--concurrency", "1"], settings))
        url = stack.enter_context(serving([*ASKALIKE, "serve", "--workers", "1"], settings))
        client = stack.enter_context(httpx.Client(base_url=url, timeout=None))
        yield partial(Http if interface == "http" else Jobs, client=client)


@contextmanager
def source_index(store: str, given: Input) -> Iterator[bool]:
    """An index to attach, if the store is an engine."""
    if "://" not in store:
        yield False
        return
    lines = as_lines([line for it in given.entries for line in ({"index": {"_id": it["id"]}}, it)])
    url, headers = f"{store}/{SOURCE_INDEX}", {"content-type": "application/x-ndjson"}
    httpx.post(f"{url}/_bulk?refresh", content=lines, headers=headers, timeout=None)
    try:
        yield True
    finally:
        httpx.delete(url)


def seconds(opener: Opener, store: str, given: Input, folder: Path) -> list[str]:
    interface = opener(f"features-{uuid.uuid4().hex[:8]}", store, given, folder)
    with source_index(store, given) as can_attach, Collection(interface.name, store=store) as made:
        wanted = {"attach": can_attach, "train": given.is_for_training}
        works = [wanted.get(it, True) and getattr(interface, it, None) for it in FEATURES]
        try:
            return [f"{timed(work):.2f}" if work else "" for work in works]
        finally:
            made.destroy()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--store", help="a temporary folder by default")
    parser.add_argument("--large", type=int, default=3_000, help="questions in the large input")
    parser.add_argument("--interfaces", default=",".join(INTERFACES))
    arguments = parser.parse_args()
    every = list(inputs(arguments.data, arguments.large))
    print_header("Interface", "Input", *(it.replace("_", " ") for it in FEATURES))
    with tempfile.TemporaryDirectory() as folder:
        store = arguments.store or folder
        for interface in arguments.interfaces.split(","):
            with opened(interface, store) as opener:
                for given in every:
                    print_row(interface, given.title, *seconds(opener, store, given, Path(folder)))


main()
