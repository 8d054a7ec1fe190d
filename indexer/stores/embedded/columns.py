"""One field of a range of documents, as arrays that can be searched and mapped from disk."""

import math
from array import array
from collections.abc import Iterable, Mapping, Sequence
from typing import Any
from zlib import crc32

import numkong
import numpy as np
from numpy.typing import NDArray

from mappings.fields import Field, Kind, Terms, Vector

Column = Mapping[str, NDArray[Any]]
"""Always has `groups`: for each of its rows, the group of that document."""
Mask = NDArray[np.bool_]
Scored = tuple[NDArray[Any], NDArray[Any]]
"""Groups, and a score for each. A group comes once for each of its documents."""

_EXACT_BYTES = 24_000_000  # Scanned in about 2 ms. Beyond, sign bits draw up a shortlist.
_FEWEST_SIGN_BITS = 128
_SHORTLIST = 1_500  # Misses next to nothing at 200,000 questions: see `benchmarks.recall`.
_SAMPLE_STRIDE = 16
_BUILD_ROWS = 20_000
_K1, _B = 1.2, 0.75  # Lucene's.


def build_column(field: Field, rows: Iterable[tuple[int, bytes]]) -> Column:
    return _vectors(field, rows) if field.kind is Kind.VECTOR else _postings(rows)


def nearest_vectors(column: Column, query: Vector, allowed: Mask | None, wanted: int) -> Scored:
    """Cosines, up to a factor. `wanted` is how many documents the caller will look at."""
    vectors, groups, scales = column["vectors"], column["groups"], column["scales"]
    rows = None if allowed is None else np.flatnonzero(allowed[groups])
    count = len(groups) if rows is None else len(rows)
    if "signs" in column and count * len(query) > _EXACT_BYTES:
        signs = np.packbits(query / np.linalg.norm(query.astype(np.float32)) > column["centre"])
        closeness = -_against(signs, column["signs"], "hamming", dtype="uint1")
        shortlist = best_rows(closeness if rows is None else closeness[rows], _SHORTLIST + wanted)
        rows = shortlist if rows is None else rows[shortlist]
    if rows is not None:
        vectors, groups, scales = vectors[rows], groups[rows], scales[rows]
    return groups, _against(query, vectors, "dot") * scales


def best_postings(columns: Sequence[Column], query: Terms, kind: Kind) -> list[Scored]:
    """BM25 or the count of shared keywords, for each of the columns of one field."""
    keys = np.array(sorted({crc32(term.encode()) for term in query}), np.uint32)
    spans = [
        (column["keys"].searchsorted(keys), column["keys"].searchsorted(keys, "right"))
        for column in columns
    ]
    documents = sum(len(column["groups"]) for column in columns)
    mean_length = sum(int(column["total"][0]) for column in columns) / max(documents, 1)
    spreads = sum((ends - starts for starts, ends in spans), np.zeros(len(keys), int))
    rarities = [math.log(1 + (documents - it + 0.5) / (it + 0.5)) for it in spreads.tolist()]

    scored = []
    for column, (starts, ends) in zip(columns, spans, strict=True):
        sizes = ends - starts
        places = np.arange(sizes.sum()) + np.repeat(starts - (sizes.cumsum() - sizes), sizes)
        rows, weights = column["rows"][places], None
        if kind is Kind.TOKENS:
            counts = column["counts"][places]
            damping = (
                _K1 * (1 - _B + _B / mean_length * column["lengths"][rows]) if len(rows) else 1
            )
            weights = np.repeat(rarities, sizes) * counts / (counts + damping)
        distinct, inverse = np.unique(rows, return_inverse=True)
        scored.append((column["groups"][distinct], np.bincount(inverse, weights)))
    return scored


def best_rows(scores: NDArray[Any], count: int) -> NDArray[np.intp]:
    """The places of the highest scores, best first; of equal scores, the earliest."""
    if len(scores) <= count:
        return np.argsort(-scores, kind="stable")
    # What is among the best of all is no worse than the best of a sample.
    sample = scores[::_SAMPLE_STRIDE] if len(scores) > 4 * _SAMPLE_STRIDE * count else scores
    rows = np.flatnonzero(scores >= np.partition(sample, -count)[-count])
    if len(rows) > 2 * count:
        rows = rows[scores[rows] >= np.partition(scores[rows], -count)[-count]]
    return rows[np.argsort(-scores[rows], kind="stable")[:count]]


def _against(query: NDArray[Any], rows: NDArray[Any], metric: str, **options: str) -> NDArray[Any]:
    scores = np.empty((len(rows), 1), np.float32)
    if len(rows):
        numkong.cdist(rows, query[None], metric, out=scores, **options)
    return scores[:, 0]


def _vectors(field: Field, rows: Iterable[tuple[int, bytes]]) -> Column:
    groups, data = array("q"), bytearray()
    for group, value in rows:
        groups.append(group)
        data += value
    vectors = np.frombuffer(data, np.int8).reshape(len(groups), field.dimensions)
    lengths = np.sqrt(np.einsum("nd,nd->n", vectors, vectors, dtype=np.int32), dtype=np.float32)
    column = {"groups": np.array(groups), "vectors": vectors, "scales": 1 / lengths}
    if vectors.nbytes > _EXACT_BYTES and field.dimensions >= _FEWEST_SIGN_BITS:
        stride = len(vectors) // _BUILD_ROWS + 1
        centre = (vectors[::stride] / lengths[::stride, None]).mean(axis=0)
        blocks = [
            slice(start, start + _BUILD_ROWS) for start in range(0, len(vectors), _BUILD_ROWS)
        ]
        signs = [np.packbits(vectors[it] / lengths[it, None] > centre, axis=1) for it in blocks]
        column |= {"centre": centre, "signs": np.vstack(signs)}
    return column


def _postings(rows: Iterable[tuple[int, bytes]]) -> Column:
    """Terms are known by their hashes. A rare collision costs one needless candidate."""
    groups, lengths, keys = array("q"), array("i"), array("I")
    for group, value in rows:
        terms = value.split()
        groups.append(group)
        lengths.append(len(terms))
        keys.extend(map(crc32, terms))
    numbers = np.repeat(np.arange(len(groups), dtype=np.uint64), lengths)
    pairs, counts = np.unique(np.array(keys, np.uint64) << 32 | numbers, return_counts=True)
    return {
        "groups": np.array(groups),
        "lengths": np.array(lengths, np.float32),
        "total": np.array([len(keys)]),
        "keys": (pairs >> 32).astype(np.uint32),
        "rows": pairs.astype(np.uint32),
        "counts": counts.clip(max=255).astype(np.uint8),
    }
