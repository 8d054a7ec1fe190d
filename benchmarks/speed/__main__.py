"""askalike beside the usual stack and the tuned stack, in one run. Needs an idle machine.

python -m benchmarks.speed DATA [--store LOCATION] [--size 50000]

The small collection is Banking77 with ten phrasings an entry. The large one is `--size` questions
of the English pool. Queries are Banking77's test split, and further questions of the pool.
"""

import argparse
import asyncio
import contextlib
import itertools
import os
import socket
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import orjson
import psutil
import urllib3

from askalike import Collection
from benchmarks.datasets import print_header, print_row, read_rows
from benchmarks.faq import intents
from benchmarks.load import load
from benchmarks.speed.peers import STACKS, Peer
from indexer.stores import open_store
from ingest_plugins.runtime import cores
from mappings.batches import sampled
from mappings.fields import Floats, unit

QUERIES, PEER_QUERIES = 300, 100
PEER_TEXTS = 8_000  # The peers' rates of embedding are taken on this many, as they do not change.
CLIENTS, SECONDS = 16, 12


@dataclass(frozen=True)
class Race:
    title: str
    entries: Sequence[dict[str, object]]
    queries: Sequence[tuple[str, str | None]]
    store: str
    folder: Path

    def run(self, *, whole: bool) -> None:
        name, file, listed = (
            f"speed-{uuid.uuid4().hex[:8]}",
            self.folder / "faq.jsonl",
            self.folder / "texts",
        )
        file.write_bytes(b"\n".join(map(orjson.dumps, self.entries)))
        ids, texts = zip(
            *((it["id"], text) for it in self.entries for text in it["questions"]), strict=True
        )
        listed.write_bytes(orjson.dumps(texts))
        ours = [sys.executable, "-m", "askalike", "--store", self.store, "-c", name]
        peers = {stack: Peer(stack, self.store, f"{name}-peer", texts) for stack in STACKS}
        collection = Collection(name, store=self.store)
        try:
            seconds, megabytes = _command([*ours, "index", str(file)])
            rates = {"askalike": len(texts) / seconds}
            for stack, peer in peers.items():
                sample = texts[:PEER_TEXTS]
                rates[stack] = len(sample) / _timed(peer.models.encode, sample)
            self._report("ingest, texts a second", rates, f"askalike peaks at {megabytes} MB")
            peers["tuned"].load(_stored_vectors(collection, texts))

            searches = {"askalike": lambda text: collection.search(text).hits[0].id}
            searches |= {
                stack: lambda text, it=it: ids[it.search(text)] for stack, it in peers.items()
            }
            self._latencies(searches)
            if whole:
                environments = {
                    it: {
                        "PEER": orjson.dumps([it, self.store, f"{name}-peer", str(listed)]).decode()
                    }
                    for it in STACKS
                }
                self._cold(ours, environments["usual"])
                self._served(ours, name, environments)
        finally:
            collection.destroy()
            peers["tuned"].store.destroy()

    def _latencies(self, searches: Mapping[str, Callable[[str], object]]) -> None:
        for text, _ in self.queries[
            QUERIES : 2 * QUERIES
        ]:  # An engine compiles its code as it runs.
            searches["askalike"](text)
        medians, notes = {}, []
        for stack, search in searches.items():
            search("warm up")
            asked = self.queries[: QUERIES if stack == "askalike" else PEER_QUERIES]
            seconds, right = [], []
            for text, label in asked:
                started = time.perf_counter()
                right.append(search(text) == label)
                seconds.append(time.perf_counter() - started)
            medians[stack] = 1_000 * statistics.median(seconds)
            notes += [f"{stack} {sum(right[:PEER_QUERIES])}"] if asked[0][1] else []
        note = f"right of {PEER_QUERIES}: {', '.join(notes)}" if notes else ""
        self._report("search, median ms", medians, note, lower_is_better=True)

    def _cold(self, ours: Sequence[str], usual: Mapping[str, str]) -> None:
        text = self.queries[0][0]
        runs = {
            "askalike": min(_command([*ours, "search", text]) for _ in range(3)),
            "usual": min(
                _command(
                    [sys.executable, "-m", "benchmarks.speed.peers", text],
                    usual | {"HF_HUB_OFFLINE": "1"},
                )
                for _ in range(2)
            ),
        }
        note = ", ".join(f"{stack} {megabytes} MB" for stack, (_, megabytes) in runs.items())
        self._report(
            "cold search, s",
            {stack: it[0] for stack, it in runs.items()},
            note,
            lower_is_better=True,
        )

    def _served(
        self, ours: Sequence[str], name: str, environments: Mapping[str, Mapping[str, str]]
    ) -> None:
        peer = [
            sys.executable,
            "-m",
            "uvicorn",
            "--factory",
            "benchmarks.speed.peers:app",
            "--workers",
            str(cores()),
        ]
        servers = {"askalike": ([*ours, "serve"], f"/v1/collections/{name}/search", {})}
        servers |= {
            stack: (peer, "/search", {**it, "OMP_NUM_THREADS": "1"})
            for stack, it in environments.items()
        }
        rates = {}
        for stack, (command, path, environment) in servers.items():
            texts = (
                f"{text} {turn or ''}" for turn in itertools.count() for text, _ in self.queries
            )
            with _serving(command, environment) as url:
                asyncio.run(load(url + path, texts, CLIENTS, SECONDS / 2))
                started = time.perf_counter()
                window = asyncio.run(load(url + path, texts, CLIENTS, SECONDS))
                rates[stack] = len(window.latencies) / (time.perf_counter() - started)
        self._report("HTTP, searches a second", rates, "")

    def _report(
        self, work: str, figures: Mapping[str, float], note: str, *, lower_is_better: bool = False
    ) -> None:
        own, power = figures["askalike"], -1 if lower_is_better else 1
        cells = (
            f"{figures[it]:,.1f} ({(own / figures[it]) ** power:.1f}×)" if it in figures else ""
            for it in STACKS
        )
        print_row(f"{self.title}: {work}", f"{own:,.1f}", *cells, note)


def _stored_vectors(collection: Collection, texts: Sequence[str]) -> Floats:
    """The same encoder made them, so the peers' index need not wait for it again."""
    generation, store = (
        collection.status().generation,
        open_store(collection.settings.connection, collection.name),
    )
    vectors = {
        it.text: it.values.get("embedding")
        for it in store.scan_documents(generation, ["embedding"])
    }
    unread = np.ones(384, np.int8)
    return unit(
        np.array([unread if (it := vectors.get(text.strip())) is None else it for text in texts])
    )


def _timed(work: Callable[[Sequence[str]], object], texts: Sequence[str]) -> float:
    started = time.perf_counter()
    work(texts)
    return time.perf_counter() - started


def _command(
    arguments: Sequence[str], environment: Mapping[str, str] | None = None
) -> tuple[float, int]:
    """Seconds, and peak megabytes."""
    started, peak = time.perf_counter(), 0
    process = psutil.Popen(
        arguments,
        env=os.environ | dict(environment or {}),
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
    )
    while process.poll() is None:
        with contextlib.suppress(psutil.Error):
            peak = max(peak, process.memory_info().rss)
        time.sleep(0.02)
    if process.returncode:
        sys.exit(process.stderr.read().decode())
    return time.perf_counter() - started, peak // 10**6


@contextlib.contextmanager
def _serving(command: Sequence[str], environment: Mapping[str, str]) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(
        [*command, "--port", str(port)], env=os.environ | dict(environment), **quiet
    ) as server:
        try:
            url = f"http://127.0.0.1:{port}"
            urllib3.request(
                "GET",
                f"{url}/health",
                retries=urllib3.Retry(120, backoff_factor=1, backoff_max=1),
                timeout=120,
            )
            yield url
        finally:
            server.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--store", help="a temporary folder by default")
    parser.add_argument(
        "--size", type=int, default=50_000, help="0 leaves the large collection out"
    )
    arguments = parser.parse_args()
    banking = intents("banking77", 10, arguments.data)
    pool = [row["text"] for row in read_rows(arguments.data, "pools/questions_en")]
    entries = [
        {"id": str(row), "questions": [text]} for row, text in enumerate(pool[: arguments.size])
    ]
    print_header("Work", "askalike", "Usual stack", "Tuned stack", "")
    with tempfile.TemporaryDirectory() as folder:
        place = arguments.store or folder, Path(folder)
        Race("770 phrasings", banking.entries, sampled(banking.queries, 3_000), *place).run(
            whole=True
        )
        if entries:
            Race(
                f"{len(entries):,} questions", entries, [(it, None) for it in pool[-3_000:]], *place
            ).run(whole=False)


if __name__ == "__main__":
    main()
