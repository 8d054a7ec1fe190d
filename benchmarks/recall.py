"""First-stage recall@10 of a store's vector search against exact search.

python -m benchmarks.recall DATA --store LOCATION [--vectors FILE]
"""

import argparse
import uuid
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import platformdirs

from benchmarks.datasets import read_rows
from indexer.stores import open_store
from ingest_plugins.encoder import ENGLISH, load_encoder
from ingest_plugins.resources import Resources
from mappings.connection import Connection
from mappings.fields import Document, Field, Kind, Vector, quantise, unit
from mappings.filters import Filter, clauses_of, facets_of
from mappings.store import Probe, Store

GENERATION = "g1"
TOP = 10
LIMIT = 30  # What a search asks of each probe.
SAMPLE = 20_000
BATCH = 5_000
BUCKETS = 1_000
FILTERS = {"no filter": 1_000, "10% pass": 100, "1% pass": 10, "0.1% pass": 1}
"""How many of the buckets each filter lets through."""


def pool_vectors(data: Path, count: int, cache: Path | None) -> Vector:
    """The first `count` questions of the English pool, encoded."""
    if cache and cache.exists() and len(cached := np.load(cache)) >= count:
        return np.asarray(cached[:count])
    texts = [row["text"] for row in read_rows(data, "pools/questions_en")[:count]]
    encoder = load_encoder(ENGLISH, Resources(platformdirs.user_cache_path("askalike")))
    batches = (texts[start : start + BATCH] for start in range(0, len(texts), BATCH))
    vectors = np.concatenate([quantise(encoder.encode(batch)) for batch in batches])
    if cache:
        np.save(cache, vectors)
    return vectors


def load(store: Store, field: Field, vectors: Vector) -> None:
    facets = [facets_of({"bucket": bucket}) for bucket in range(BUCKETS)]

    def documents(rows: Iterable[int]) -> list[Document]:
        return [
            Document(str(row), 1, 0, 1, "", facets[row % BUCKETS], {field.name: vectors[row]})
            for row in rows
        ]

    rows = range(len(vectors))
    store.create_generation(GENERATION, [field], documents(rows[:SAMPLE]), len(rows))
    for start in rows[::BATCH]:
        store.write_documents(GENERATION, documents(rows[start : start + BATCH]))
    store.refresh()


def recall(store: Store, field: Field, vectors: Vector, queries: Vector, buckets: int) -> float:
    """The share of the first ten results that are as near as the true tenth."""
    filter: Filter | None = {"bucket": {"lt": buckets}} if buckets < BUCKETS else None
    passing = np.flatnonzero(np.arange(len(vectors)) % BUCKETS < buckets)
    cosines = unit(queries) @ unit(vectors[passing]).T
    found = 0
    for query, exact in zip(queries, cosines, strict=True):
        retrieved = store.retrieve(GENERATION, [Probe(field, query)], clauses_of(filter), LIMIT)
        rows = [int(match.entry_id) for match in retrieved.rankings[0][:TOP]]
        tenth = np.partition(exact, -TOP)[-TOP]
        found += int((exact[np.isin(passing, rows)] >= tenth).sum())
    return found / (TOP * len(queries))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds pools/")
    parser.add_argument("--store", required=True, help="a folder or an engine's URL")
    parser.add_argument("--size", type=int, default=200_000, help="questions in the store")
    parser.add_argument("--queries", type=int, default=300, help="taken from those that follow")
    parser.add_argument("--vectors", type=Path, help="a .npy file that keeps the encoded pool")
    arguments = parser.parse_args()

    pool = pool_vectors(arguments.data, arguments.size + arguments.queries, arguments.vectors)
    vectors, queries = pool[: arguments.size], pool[arguments.size :]
    field = Field("embedding", Kind.VECTOR, pool.shape[1])
    store = open_store(Connection(arguments.store), f"recall-{uuid.uuid4().hex[:8]}")
    print(f"{store.describe()}: {len(vectors):,} questions, {len(queries):,} queries", flush=True)
    try:
        load(store, field, vectors)
        for name, buckets in FILTERS.items():
            print(f"{name:>10}  {recall(store, field, vectors, queries, buckets):.3f}", flush=True)
    finally:
        store.destroy()
        store.close()


if __name__ == "__main__":
    main()
