"""Many clients search one service: replies by status, throughput, CPU time and memory.

python -m benchmarks.load DATA [--clients 64] [--seconds 120] [--workers N] [--store LOCATION]
"""

import argparse
import asyncio
import itertools
import statistics
import tempfile
import time
import uuid
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import aiohttp
import psutil

from askalike import Collection
from benchmarks.datasets import print_header, print_row, read_rows
from tests.service.running import served

PHRASINGS = 10
WINDOWS = 4
WARM_UP_SECONDS = 10


@dataclass
class Window:
    statuses: Counter[str] = field(default_factory=Counter)
    latencies: list[float] = field(default_factory=list)


async def load(url: str, queries: Iterator[str], clients: int, seconds: float) -> Window:
    window, end = Window(), time.monotonic() + seconds

    async def client(session: aiohttp.ClientSession) -> None:
        while (started := time.monotonic()) < end:
            try:
                async with session.post(url, json={"query": next(queries)}) as reply:
                    await reply.read()
            except (aiohttp.ClientError, TimeoutError) as error:
                window.statuses[type(error).__name__] += 1
                continue
            window.statuses[str(reply.status)] += 1
            if reply.ok:
                window.latencies.append(time.monotonic() - started)
            elif reply.status == 429:
                await asyncio.sleep(float(reply.headers["Retry-After"]))

    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session:
        await asyncio.gather(*(client(session) for _ in range(clients)))
    return window


def cpu_seconds(processes: Sequence[psutil.Process]) -> float:
    return float(sum(sum(process.cpu_times()[:2]) for process in processes))


def fill(collection: Collection, data: Path) -> list[str]:
    """Banking77 with a few phrasings an entry. Returns the queries of its test split."""
    phrasings: dict[str, list[str]] = {}
    for row in read_rows(data, "faq/banking77.train"):
        phrasings.setdefault(row["label"], []).append(row["text"])
    collection.add(
        {"id": label, "questions": texts[:PHRASINGS], "answer": label}
        for label, texts in phrasings.items()
    )
    collection.maintain()
    return [row["text"] for row in read_rows(data, "faq/banking77.test")]


def measure(collection: Collection, texts: Sequence[str], arguments: argparse.Namespace) -> None:
    # No query comes twice, so that no cache can answer it.
    queries = (f"{text} {turn or ''}" for turn in itertools.count() for text in texts)
    options = ["--workers", str(arguments.workers)] if arguments.workers else []
    with served(*options, store=collection.settings.store) as service:
        url = f"{service.url}/v1/collections/{collection.name}/search"
        answered = 0
        while answered < len(texts):  # Until the caches of words and entries have filled.
            warm_up = asyncio.run(load(url, queries, arguments.clients, WARM_UP_SECONDS))
            answered += len(warm_up.latencies) or len(texts)
        processes = [service.process, *service.process.children(recursive=True)]
        print_header("Until, s", "Replies", "A second", "Median, ms", "CPU each, ms", "Memory, MB")
        for number in range(1, WINDOWS + 1):
            started, spent = time.monotonic(), cpu_seconds(processes)
            window = asyncio.run(load(url, queries, arguments.clients, arguments.seconds / WINDOWS))
            answered = len(window.latencies)
            print_row(
                round(number * arguments.seconds / WINDOWS),
                ", ".join(f"{count} × {status}" for status, count in window.statuses.items()),
                f"{answered / (time.monotonic() - started):.0f}",
                f"{1000 * statistics.median(window.latencies):.0f}",
                f"{1000 * (cpu_seconds(processes) - spent) / answered:.2f}",
                sum(process.memory_info().rss for process in processes) // 10**6,
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--clients", type=int, default=64)
    parser.add_argument("--seconds", type=float, default=120)
    parser.add_argument("--workers", type=int)
    parser.add_argument("--store")
    arguments = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        Collection(f"load-{uuid.uuid4().hex[:8]}", store=arguments.store or folder) as collection,
    ):
        try:
            measure(collection, fill(collection, arguments.data), arguments)
        finally:
            collection.destroy()


if __name__ == "__main__":
    main()
