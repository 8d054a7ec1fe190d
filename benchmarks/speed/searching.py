"""Ingest and search on one collection, beside the usual stack and the tuned stack."""

import asyncio
import itertools
import statistics
import sys
import time
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from askalike import Collection
from benchmarks.load import load
from benchmarks.processes import ASKALIKE, command, serving, timed
from benchmarks.speed.peers import STACKS, Peer
from benchmarks.speed.report import OURS, listed, report
from indexer.stores import open_store
from ingest_plugins.runtime import cores
from mappings.fields import Floats, unit

PEER_TEXTS = 10_000  # The peers' rates of embedding are taken on this many.
WARM_UP = 300  # Searches; an engine compiles its code as it runs.
CLIENTS, SECONDS = 16, 12
UNRANKED = "{}, no reranker"

Search = Callable[[str], str]
"""From a query to the id of the best entry."""


@dataclass(frozen=True)
class Point:
    milliseconds: float
    accuracy: float


class Race:
    def __init__(self, entries: Sequence[Mapping[str, Any]], store: str, folder: Path) -> None:
        self._ids, self._texts = zip(
            *((it["id"], text) for it in entries for text in it["questions"]), strict=True
        )
        self._title = f"{len(self._texts):,} texts"
        self._file, listing = folder / "faq.jsonl", folder / "texts"
        self._file.write_bytes(b"\n".join(map(orjson.dumps, entries)))
        listing.write_bytes(orjson.dumps(self._texts))
        name = f"speed-{uuid.uuid4().hex[:8]}"
        self._collection = Collection(name, store=store)
        self._ours = [*ASKALIKE, "--store", store, "-c", name]
        self._peers = {it: Peer(it, store, f"{name}-peer", self._texts) for it in STACKS}
        self._environments = {
            it: {"PEER": orjson.dumps([it, store, f"{name}-peer", str(listing)]).decode()}
            for it in STACKS
        }

    @contextmanager
    def indexed(self) -> Iterator[None]:
        """The whole of `askalike index`, against embedding alone in a warm process."""
        try:
            ran, sample = command([*self._ours, "index", self._file]), self._texts[:PEER_TEXTS]
            rates = {OURS: len(self._texts) / ran.seconds} | {
                stack: len(sample) / timed(partial(peer.models.encode, sample))
                for stack, peer in self._peers.items()
            }
            report(f"{self._title}: ingest, texts a second", rates, f"MB: {OURS} {ran.megabytes}")
            self._peers["tuned"].load(self._stored_vectors())
            yield
        finally:
            self._collection.destroy()
            self._peers["tuned"].store.destroy()

    def latencies(self, queries: Sequence[tuple[str, str | None]], count: int) -> dict[str, Point]:
        searches: dict[str, Search] = {OURS: lambda it: self._collection.search(it).hits[0].id}
        for stack, peer in self._peers.items():
            searches[stack] = lambda it, peer=peer: self._ids[peer.search(it)]
            searches[UNRANKED.format(stack)] = lambda it, peer=peer: self._ids[peer.nearest(it)[0]]
        for text, _ in queries[-WARM_UP:]:
            searches[OURS](text)
        points = {name: _point(search, queries[:count]) for name, search in searches.items()}

        encode = self._peers["tuned"].models.encode
        floor = statistics.median(timed(partial(encode, [text])) for text, _ in queries[:count])
        notes = [f"the encoder alone: {1_000 * floor:.1f}"]
        if queries[0][1]:
            notes.append(listed("% right", {k: f"{it.accuracy:.1f}" for k, it in points.items()}))
        medians = {name: it.milliseconds for name, it in points.items()}
        report(f"{self._title}: search, median ms", medians, "; ".join(notes), lower_is_better=True)
        return points

    def cold(self, query: str) -> None:
        peer = [sys.executable, "-m", "benchmarks.speed.peers", query]
        offline = self._environments["usual"] | {"HF_HUB_OFFLINE": "1"}
        runs = {
            OURS: min(command([*self._ours, "search", query]) for _ in range(3)),
            "usual": min(command(peer, offline) for _ in range(2)),
        }
        report(
            f"{self._title}: cold search, seconds",
            {name: it.seconds for name, it in runs.items()},
            listed("MB", {name: it.megabytes for name, it in runs.items()}),
            lower_is_better=True,
        )

    def served(self, queries: Sequence[str]) -> None:
        peer = [sys.executable, "-m", "uvicorn", "--factory", "benchmarks.speed.peers:app"]
        path = f"/v1/collections/{self._collection.name}/search"
        rates = {OURS: _throughput([*self._ours, "serve"], {}, path, queries)}
        for stack, environment in self._environments.items():
            arguments = [*peer, "--workers", str(cores())]
            rates[stack] = _throughput(
                arguments, environment | {"OMP_NUM_THREADS": "1"}, "/search", queries
            )
        report(f"{self._title}: HTTP, searches a second", rates)

    def _stored_vectors(self) -> Floats:
        """The same encoder made them, so the peers' index need not wait for it again."""
        collection = self._collection
        store = open_store(collection.settings.connection, collection.name)
        documents = store.scan_documents(collection.status().generation, ["embedding"])
        vectors = {it.text: it.values["embedding"] for it in documents if it.values}
        unread = np.ones(384, np.int8)
        return unit(np.array([vectors.get(text.strip(), unread) for text in self._texts]))


def _point(search: Search, queries: Sequence[tuple[str, str | None]]) -> Point:
    search("warm up")
    seconds, right = [], []
    for text, label in queries:
        started = time.perf_counter()
        right.append(search(text) == label)
        seconds.append(time.perf_counter() - started)
    return Point(1_000 * statistics.median(seconds), 100 * statistics.mean(right))


def _throughput(
    arguments: Sequence[str], environment: Mapping[str, str], path: str, queries: Sequence[str]
) -> float:
    texts = (f"{text} {turn or ''}" for turn in itertools.count() for text in queries)
    with serving(arguments, environment) as url:
        asyncio.run(load(url + path, texts, CLIENTS, SECONDS / 2))
        started = time.perf_counter()
        window = asyncio.run(load(url + path, texts, CLIENTS, SECONDS))
        return len(window.latencies) / (time.perf_counter() - started)
