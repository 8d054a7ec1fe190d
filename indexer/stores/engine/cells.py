"""What narrows a vector search on an engine that has none: k-means cells and sign bits.

A vector is filed under two cells. A search reads the cells nearest to the query, ranks their
members by the Hamming distance between sign bits, and scores the best of them exactly.
benchmarks/recall.py measures what the constants below were chosen for.
"""

import io
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from mappings.fields import Document, Field, Floats, Vector, quantise, unit

RESCORED = 300
"""How many of the entries nearest by Hamming distance are scored exactly."""

_EXACT_UP_TO = 5_000  # Cells would skip too few of these to be worth their misses.
_VECTORS_A_CELL = 40
_MOST_CELLS = 4_096
_FEWEST_EXAMPLES_A_CELL = 8
_MOST_EXAMPLES_A_CELL = 24
_ITERATIONS = 6
_CANDIDATES_A_ROOT = 50  # A search reads this many times the square root of the size.
_FEWEST_SIGN_BITS = 128  # Fewer rank badly, and so short a vector is quick to score exactly.
_BATCH = 2_000


@dataclass(frozen=True, slots=True, eq=False)
class Cells:
    centre: Floats
    centroids: Floats
    """[cells, dimensions], of length one, about the centre."""
    size: int
    """How many vectors were expected."""
    entries: int
    """How many entries they were expected to belong to."""

    @classmethod
    def fit(cls, field: Field, sample: Sequence[Document], documents: int) -> Self | None:
        """None if there will be too few vectors to need cells, or the sample is too small."""
        examples = [document for document in sample if field.name in document.values]
        size = documents * len(examples) // max(len(sample), 1)
        count = min(size // _VECTORS_A_CELL, len(examples) // _FEWEST_EXAMPLES_A_CELL, _MOST_CELLS)
        if size <= _EXACT_UP_TO or count < 2:
            return None

        import faiss

        vectors = unit(np.array([example.values[field.name] for example in examples]))
        centre = vectors.mean(axis=0)
        kmeans = faiss.Kmeans(
            field.dimensions,
            count,
            niter=_ITERATIONS,
            spherical=True,
            min_points_per_centroid=1,
            max_points_per_centroid=_MOST_EXAMPLES_A_CELL,
        )
        kmeans.train(unit(vectors - centre))
        entries = documents * np.mean([1 / document.phrasings for document in sample])
        return cls(centre, kmeans.centroids, size, min(size, math.ceil(entries)))

    @property
    def candidates(self) -> int:
        """About how many vectors a search reads."""
        return min(self.size, round(_CANDIDATES_A_ROOT * math.sqrt(self.size)))

    @property
    def has_signs(self) -> bool:
        """False where rescoring the best entries would read half of the candidates again."""
        rescored = RESCORED * self.size / self.entries
        return len(self.centre) >= _FEWEST_SIGN_BITS and 2 * rescored < self.candidates

    def homes(self, vectors: Vector) -> NDArray[np.intp]:
        """The two cells of each vector, as [vectors, 2].

        The second leans toward what the first leaves unexplained, since the queries that miss
        the first lie that way. For the same recall, a search reads about a third less.
        """
        homes = np.empty((len(vectors), 2), np.intp)
        for start in range(0, len(vectors), _BATCH):
            batch = self._centred(vectors[start : start + _BATCH])
            rows = np.arange(len(batch))
            nearness = batch @ self.centroids.T
            first = nearness.argmax(axis=1)
            residuals = batch - nearness[rows, first, None] * self.centroids[first]
            nearness = (batch + residuals) @ self.centroids.T
            nearness[rows, first] = -np.inf
            homes[start : start + _BATCH] = np.stack([first, nearness.argmax(axis=1)], axis=1)
        return homes

    def near(self, query: Vector, reach: int = 1) -> list[int]:
        """The cells that hold about `reach` times `candidates` vectors."""
        count = math.ceil(len(self.centroids) * reach * self.candidates / (2 * self.size))
        # Repeated vectors make equal centroids. Of those, this takes the first, as `homes` does.
        order = np.argsort(self.centroids @ -self._centred(query), kind="stable")
        nearest: list[int] = order[:count].tolist()
        return nearest

    def signs(self, vectors: Vector) -> NDArray[np.uint8]:
        return np.packbits(self._centred(vectors) > 0, axis=-1)

    def _centred(self, vectors: Vector) -> Floats:
        return unit(vectors) - self.centre


def pack(cells: Mapping[str, Cells]) -> bytes:
    """The cells of each field, as plain arrays."""
    file = io.BytesIO()
    for name, each in cells.items():
        for array in (name, each.centre, quantise(each.centroids), (each.size, each.entries)):
            np.save(file, array)
    return file.getvalue()


def unpack(packed: bytes) -> dict[str, Cells]:
    file, cells = io.BytesIO(packed), {}
    while file.tell() < len(packed):
        name, centre, centroids, sizes = (np.load(file) for _ in range(4))
        cells[str(name)] = Cells(centre, unit(centroids), *sizes.tolist())
    return cells
