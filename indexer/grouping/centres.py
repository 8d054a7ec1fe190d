"""What is kept of a clustering: enough to give any entry its cluster, in a run or at ingest.

The cluster depends on the entry's text alone, so identical entries are always together.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import orjson
from safetensors.numpy import load, save

from indexer.grouping.concepts import Concepts
from indexer.grouping.snapshot import Numbers, Snapshot
from ingest_plugins.embedding import CONTEXT_EMBEDDING, EMBEDDING
from ingest_plugins.tokens import CONTEXT_TOKENS, TOKENS
from mappings.fields import Floats, unit
from mappings.manifest import Generation

FIELDS = (EMBEDDING, CONTEXT_EMBEDDING, TOKENS, CONTEXT_TOKENS)
OUTLIER = -1

_LEAST_SIMILARITY = 0.2  # With the default encoders, about that of an unrelated question.
_BLOCK = 4_000


@dataclass(frozen=True, slots=True, eq=False)
class Blend:
    """Entries as vectors whose dot product blends the encoder's similarity with the lexicon's."""

    concepts: Concepts
    weight: float

    def __call__(self, snapshot: Snapshot, entries: Numbers) -> Floats:
        nouns = self.concepts.vectors([snapshot.terms[it] for it in entries.tolist()])
        return unit(np.hstack([snapshot.meanings(entries), self.weight * nouns]))


@dataclass(frozen=True, slots=True, eq=False)
class Centres:
    basis: str
    """From `basis_of`."""
    blend: Blend
    vectors: Floats
    ids: Sequence[int]
    terms: Sequence[Sequence[str]]

    def nearest(self, snapshot: Snapshot) -> tuple[Numbers, Floats]:
        """For each entry, a place among the centres or `OUTLIER`, and its similarity to it."""
        places, similarities = np.full(len(snapshot), OUTLIER), np.zeros(len(snapshot), np.float32)
        for start in range(0, len(snapshot) if len(self.vectors) else 0, _BLOCK):
            entries = np.arange(start, min(start + _BLOCK, len(snapshot)))
            found = self.blend(snapshot, entries) @ self.vectors.T
            places[entries], similarities[entries] = found.argmax(axis=1), found.max(axis=1)
        places[similarities < _LEAST_SIMILARITY] = OUTLIER
        return places, similarities

    def ids_at(self, places: Numbers) -> list[int | None]:
        return [None if place == OUTLIER else self.ids[place] for place in places.tolist()]

    def to_bytes(self) -> bytes:
        concepts = self.blend.concepts
        words = orjson.dumps(
            [self.basis, self.blend.weight, self.ids, self.terms, [*concepts.nouns]]
        )
        arrays = {"vectors": self.vectors, "table": np.ascontiguousarray(concepts.table)}
        return save(arrays | {"words": np.frombuffer(words, np.uint8)})

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        arrays = load(data)
        basis, weight, ids, terms, nouns = orjson.loads(arrays["words"].tobytes())
        concepts = Concepts({term: row for row, term in enumerate(nouns)}, arrays["table"])
        return cls(basis, Blend(concepts, weight), arrays["vectors"], ids, terms)


def basis_of(generation: Generation) -> str:
    """Centres serve only for vectors that were made as their own were."""
    return generation.plugins[EMBEDDING].fingerprint
