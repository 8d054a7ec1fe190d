"""Searchable documents, and the fields that ingest plugins declare for them."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Vector = NDArray[np.int8]
Terms = tuple[str, ...]
Value = Vector | Terms | bytes


class Kind(StrEnum):
    """What a field holds, and so how it retrieves."""

    VECTOR = "vector"
    """A `Vector` from `quantise`, never all zero; ranked by cosine."""
    TOKENS = "tokens"
    """`Terms` without white space, repeats included; ranked by BM25."""
    KEYWORDS = "keywords"
    """Distinct `Terms` without white space; ranked by how many are shared."""
    BYTES = "bytes"
    """Stored for the second stage; retrieves nothing."""


@dataclass(frozen=True, slots=True)
class Field:
    name: str
    kind: Kind
    dimensions: int = 0
    probed_with: str | None = None
    """The field whose value for a query searches this one, if that is not its own."""

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        return cls(
            stored["name"], Kind(stored["kind"]), stored["dimensions"], stored["probed_with"]
        )


@dataclass(frozen=True, slots=True, eq=False)
class Document:
    """One phrasing of one revision of an entry. Those three identify it within a generation."""

    entry_id: str
    revision: int
    position: int
    """Its index in the entry's `questions`."""
    phrasings: int
    """How many documents this revision has."""
    text: str
    facets: Terms
    """The entry's metadata, from `mappings.filters.facets_of`, and its cluster."""
    values: Mapping[str, Value]
    """By field name. A field that has nothing to say about this text is absent."""


def quantise(vectors: Floats) -> Vector:
    """Keep the direction of each row in a byte per dimension."""
    peaks = np.abs(vectors).max(axis=-1, keepdims=True)
    quantised: Vector = np.rint(vectors * (127 / np.maximum(peaks, 1e-12))).astype(np.int8)
    return quantised


def unit(vectors: Vector | Floats) -> Floats:
    """Scale each row to length one. Rows of zeros stay so."""
    floats = vectors.astype(np.float32)
    lengths = np.sqrt(np.einsum("...d,...d->...", floats, floats))[..., None]
    floats /= np.maximum(lengths, 1e-12)
    return floats
