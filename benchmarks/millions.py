"""Millions of questions on an engine, through the service and its Celery workers.

python -m benchmarks.millions DATA --store URL [--size 2000000]

Beyond the pools' own questions, each is the start of one and the end of another in its language.
"""

import argparse
import random
import statistics
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import httpx
import psutil

from benchmarks.datasets import print_header, print_row, read_rows
from benchmarks.forums import id_of
from benchmarks.pools import QUERIES, bytes_on_engine
from benchmarks.processes import ASKALIKE, peak_megabytes, running, serving, timed
from ingest_plugins.runtime import cores
from mappings.batches import batched
from tests.servers import SERVERS

BULK = 20_000
BULKS_AHEAD = 2


def recombined(pools: Sequence[Sequence[str]]) -> Iterator[str]:
    """Without end. Any stretch has the languages in the pools' proportions."""
    chance = random.Random(0)
    questions = [(text, pool) for pool in pools for text in pool]
    chance.shuffle(questions)
    yield from (text for text, _ in questions)
    while True:
        text, pool = chance.choice(questions)
        other = chance.choice(pool)
        yield text[: _middle(text)] + other[_middle(other) :]


def _middle(text: str) -> int:
    return max(text.find(" ", len(text) // 2), len(text) // 2)


class Forum:
    def __init__(self, client: httpx.Client) -> None:
        self.name = f"millions-{uuid.uuid4().hex[:8]}"
        self._client, self._path = client, f"/v1/collections/{self.name}"

    def ingest(self, texts: Iterator[str]) -> str:
        entries = ({"id": id_of(number), "question": it} for number, it in enumerate(texts))
        jobs, added = [], 0
        for bulk in batched(entries, BULK):
            jobs.append(self._post("bulk", entries=bulk))
            if len(jobs) > BULKS_AHEAD:
                added += self._result(jobs.pop(0))["added"]
        return f"{added + sum(self._result(it)['added'] for it in jobs):,} added"

    def refit(self) -> str:
        """The last bulk has started it already; this job ends after that one."""
        self._result(self._post("maintain"))
        return self._client.get(self._path).json()["engine"]

    def search(self, queries: Sequence[str]) -> str:
        """The first half warms the service and the engine."""
        times = [timed(partial(self._post, "search", query=it)) for it in queries]
        cuts = statistics.quantiles(times[len(times) // 2 :], n=20)
        return f"median {1_000 * cuts[9]:.0f} ms, 95th percentile {1_000 * cuts[18]:.0f} ms"

    def cluster(self) -> str:
        return "{clusters:,} clusters of {entries:,} entries".format_map(
            self._result(self._post("clusters"))
        )

    def destroy(self) -> None:
        self._client.delete(self._path)

    def _post(self, route: str, **body: Any) -> httpx.Response:
        return self._client.post(f"{self._path}/{route}", json=body or None).raise_for_status()

    def _result(self, accepted: httpx.Response) -> Any:
        while True:
            job = self._client.get(accepted.headers["location"]).raise_for_status().json()
            if job["state"] == "failed":
                raise RuntimeError(job["error"])
            if job["state"] == "done":
                return job["result"]
            time.sleep(2)


def run(title: str, workers: psutil.Process, step: Callable[[], str]) -> None:
    started = time.perf_counter()
    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(step)
        megabytes = peak_megabytes(workers, future.done)
    print_row(title, f"{time.perf_counter() - started:,.0f}", f"{megabytes:,}", future.result())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--store", required=True, help="an engine's URL")
    parser.add_argument("--size", type=int, default=2_000_000)
    arguments = parser.parse_args()
    pools = (read_rows(arguments.data, f"pools/questions_{it}") for it in ("en", "zh"))
    texts = recombined([[row["text"] for row in pool] for pool in pools])
    queries = list(islice(texts, 2 * QUERIES))

    with ExitStack() as stack:
        broker = stack.enter_context(SERVERS["valkey"]()).url
        settings = {"ASKALIKE_STORE": arguments.store, "ASKALIKE_BROKER": broker}
        worker = [*ASKALIKE, "worker", "--concurrency", str(cores())]
        workers = stack.enter_context(running(worker, settings))
        url = stack.enter_context(serving([*ASKALIKE, "serve", "--workers", "1"], settings))
        forum = Forum(stack.enter_context(httpx.Client(base_url=url, timeout=None)))
        stack.callback(forum.destroy)

        def size() -> str:
            stored = bytes_on_engine(arguments.store, forum.name)
            return f"{stored // arguments.size:,} bytes a question"

        print_header("Step", "Seconds", "Workers' peak MB", "Outcome")
        run("ingest", workers, partial(forum.ingest, islice(texts, arguments.size)))
        run("refit", workers, forum.refit)
        run("size", workers, size)
        run("search", workers, partial(forum.search, queries))
        run("cluster", workers, forum.cluster)


if __name__ == "__main__":
    main()
