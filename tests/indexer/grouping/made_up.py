"""Snapshots of texts whose vectors follow from their words, and a scorer to go with them."""

import numpy as np

from indexer.grouping.snapshot import Snapshot
from mappings.fields import unit
from mappings.manifest import Generation, PluginState
from mappings.store import Indexed
from tests.indexer.stores.samples import EMBEDDING, documents_of, record_of, vector_of

GENERATION = Generation("g1", None, {"embedding": PluginState("", None, (EMBEDDING,))}, 0)


def snapshot_of(texts):
    def values(text):
        return {"embedding": vector_of(text), "tokens": tuple(text.split())}

    records = [record_of(f"e{number:05}", text) for number, text in enumerate(texts)]
    return Snapshot.of((Indexed(it, documents_of(it, values)) for it in records), GENERATION)


def overlap(a, b):
    one, other = set(a.split()), set(b.split())
    return len(one & other) / len(one | other)


class Overlap:
    """Scores a pair by the share of its words that both have."""

    def __init__(self):
        self.pairs = []

    def scores(self, pairs, vectors):
        self.pairs += pairs
        return [(overlap(a, b), False) for a, b in pairs]


def unscaled(cosines):
    return cosines


def blobs(sizes, *, spread=0.6, dimensions=32, seed=0):
    """Unit vectors around one direction for each size, and the blob of each."""
    chance = np.random.default_rng(seed)
    labels = np.repeat(np.arange(len(sizes)), sizes)
    centres = unit(chance.normal(size=(len(sizes), dimensions)))
    noise = unit(chance.normal(size=(len(labels), dimensions)))
    return unit(centres[labels] + spread * noise), labels


def as_sets(labels):
    return {frozenset(np.flatnonzero(labels == it).tolist()) for it in set(labels.tolist())}
