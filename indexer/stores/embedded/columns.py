"""One field of a range of documents, as arrays that can be searched and mapped from disk."""

import math
from array import array
from collections.abc import Iterable, Mapping, Sequence
from typing import Any
from zlib import crc32

import numkong
import numpy as np
from numpy.typing import NDArray

from mappings.fields import Field, Floats, Kind, Terms, Vector

Column = Mapping[str, NDArray[Any]]
"""Always has `groups`: for each of its rows, the group of that document."""
Mask = NDArray[np.bool_]
Scored = tuple[NDArray[Any], NDArray[Any]]
"""Groups, and a score for each. A group comes once for each of its documents."""

_EXACT_ROWS = 60_000  # In a longer column, rough scores draw up a shortlist.
_FEWEST_ROUGH_ROWS = 10_000  # Of those that a filter allows.
_FEWEST_SIGN_BITS, _WORD_BITS = 128, 64  # faiss counts bits by whole words.
_LEAST_RISE = 2
_SHORTLIST = 1_500  # Misses next to nothing at 200,000 questions: see `benchmarks.recall`.
_SAMPLE_STRIDE = 16
_SORTING_COST = 20  # Of one posting, in rows of a table with a total for every document.
_BUILD_ROWS = 20_000
_K1, _B = 1.2, 0.75  # Lucene's.


def build_column(field: Field, rows: Iterable[tuple[int, bytes]]) -> Column:
    return _vectors(field, rows) if field.kind is Kind.VECTOR else _postings(rows)


def nearest_vectors(column: Column, query: Vector, allowed: Mask | None, wanted: int) -> Scored:
    """Cosines, up to a factor. `wanted` is how many documents the caller will look at."""
    vectors, groups, scales = column["vectors"], column["groups"], column["scales"]
    rows = None if allowed is None else np.flatnonzero(allowed[groups])
    count = len(groups) if rows is None else len(rows)
    if (rough := _roughly(column, query, count)) is not None:
        shortlist = best_rows(rough if rows is None else rough[rows], _SHORTLIST + wanted)
        rows = shortlist if rows is None else rows[shortlist]
    if rows is not None:
        vectors, groups, scales = vectors[rows], groups[rows], scales[rows]
    dots = np.empty((len(vectors), 1), np.float32)
    if len(vectors):
        numkong.cdist(np.ascontiguousarray(vectors), query[None], "dot", out=dots)
    return groups, dots[:, 0] * scales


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
        lists = [slice(0), *map(slice, starts.tolist(), ends.tolist())]
        rows, weights = np.concatenate([column["rows"][it] for it in lists], dtype=np.intp), None
        if kind is Kind.TOKENS and len(rows):
            counts = np.concatenate([column["counts"][it] for it in lists])
            damping = _K1 * (1 - _B + _B / mean_length * column["lengths"][rows])
            weights = np.repeat(rarities, ends - starts) * counts / (counts + damping)
        if len(rows) * _SORTING_COST < len(column["groups"]):
            distinct, inverse = np.unique(rows, return_inverse=True)
            totals = np.bincount(inverse, weights)
        else:
            totals = np.bincount(rows, weights)
            totals = totals[distinct := np.flatnonzero(totals > 0)]
        scored.append((column["groups"][distinct], totals))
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


def _roughly(column: Column, query: Vector, allowed: int) -> NDArray[Any] | None:
    """A quick score for every row, to draw up a shortlist by. None where that would not pay."""
    if allowed < _FEWEST_ROUGH_ROWS:
        return None
    if "sums" in column:
        return _by_peaks(column, query)
    return _by_signs(column, query) if "signs" in column and not len(query) % _WORD_BITS else None


def _by_signs(column: Column, query: Vector) -> NDArray[np.int32]:
    import faiss

    own = np.packbits(query / np.linalg.norm(query.astype(np.float32)) > column["centre"])
    signs, distances = column["signs"], np.empty(len(column["signs"]), np.int32)
    faiss.hammings(*map(faiss.swig_ptr, (own, signs)), 1, *signs.shape, faiss.swig_ptr(distances))
    return -distances


def _by_peaks(column: Column, query: Vector) -> Floats:
    """A vector of topics is level but for a few peaks, and only their dimensions need be read."""
    level = np.float32(np.median(query))
    rises, scores = query - level, column["sums"] * level
    for place in np.flatnonzero(np.abs(rises) > _LEAST_RISE):
        scores += column["vectors"][:, place] * rises[place]
    scores *= column["scales"]
    return np.asarray(scores)


def _vectors(field: Field, rows: Iterable[tuple[int, bytes]]) -> Column:
    groups, data = array("q"), bytearray()
    for group, value in rows:
        groups.append(group)
        data += value
    vectors = np.frombuffer(data, np.int8).reshape(len(groups), field.dimensions)
    lengths = np.sqrt(np.einsum("nd,nd->n", vectors, vectors, dtype=np.int32), dtype=np.float32)
    column = {"groups": np.array(groups), "vectors": vectors, "scales": 1 / lengths}
    if len(vectors) <= _EXACT_ROWS:
        return column
    if field.dimensions < _FEWEST_SIGN_BITS:
        sums = vectors.sum(axis=1, dtype=np.float32)
        column |= {"vectors": np.asfortranarray(vectors), "sums": sums}
    elif not field.dimensions % _WORD_BITS:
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
