"""Finds the rows near each row, by vector or by MinHash band, without comparing every pair."""

import math
from collections.abc import Callable
from typing import Any

import faiss
import numkong
import numpy as np
from numpy.typing import NDArray

from indexer.grouping.snapshot import Numbers
from ingest_plugins.runtime import in_parallel
from mappings.fields import Floats, Vector, unit

_EXACT_ROWS = 25_000
_BLOCK = 2_000
_UNCELLED_QUERIES = 1_500  # For fewer, a scan of all the sign bits is quicker than making cells.
_PROBES = 24
_SHORTLIST = 32
_TRAINING_ROWS_A_CELL = 40
_BUCKET_REACH = 2  # A crowded bucket gives each row a few pairs, not one for every other row.


def exact_neighbours(queries: Floats, among: Floats, count: int) -> tuple[Floats, Numbers]:
    """[queries, count] inner products and places in `among`, nearest first."""
    count = min(count, len(among))
    return _by_block(
        len(queries), lambda it: faiss.knn(queries[it], among, count, faiss.METRIC_INNER_PRODUCT)
    )


def neighbours(
    vectors: Vector, queries: Numbers, among: Numbers, count: int
) -> tuple[Floats, Numbers]:
    """[queries, count] cosines and rows, nearest first. A query may be its own neighbour.

    In a large collection the signs of the centred vectors draw up a shortlist, which is rescored.
    """
    if len(among) <= _EXACT_ROWS:
        base, count = unit(vectors[among]), min(count, len(among))

        def exactly(block: slice) -> tuple[Floats, Numbers]:
            asked = unit(vectors[queries[block]])
            found, places = faiss.knn(asked, base, count, faiss.METRIC_INNER_PRODUCT)
            return found, among[places]

        return _by_block(len(queries), exactly)

    signs = _signs(vectors, among)
    index = _sign_index(signs[among], len(queries))

    def by_signs(block: slice) -> tuple[Floats, Numbers]:
        rows = among[index.search(signs[queries[block]], max(_SHORTLIST, count))[1]]
        found = cosines(vectors, np.repeat(queries[block], rows.shape[1]), rows.ravel())
        best = np.argsort(-found.reshape(rows.shape), axis=1, kind="stable")[:, :count]
        return np.take_along_axis(found.reshape(rows.shape), best, 1), np.take_along_axis(
            rows, best, 1
        )

    return _by_block(len(queries), by_signs)


def cosines(vectors: Vector, first: Numbers, second: Numbers) -> Floats:
    """For each pair of rows; 0 where one is all zeros."""
    found = np.empty(len(first), np.float32)
    for block in _blocks(len(first)):
        one, other = vectors[first[block]], vectors[second[block]]
        dot, *squares = (
            np.asarray(numkong.dot(*it), np.float32)
            for it in ((one, other), (one, one), (other, other))
        )
        found[block] = dot / np.sqrt(np.maximum(squares[0] * squares[1], 1))
    return found


def band_pairs(bands: NDArray[np.int64], is_query: NDArray[np.bool_], shared: int) -> Numbers:
    """[pairs, 2] rows that share at least so many bands, of which one or both are queries."""
    found = [np.empty((0, 2), np.intp)]
    for keys in bands.T:
        rows = np.flatnonzero(np.isin(keys, keys[is_query])) if not is_query.all() else None
        order = (
            np.argsort(keys, kind="stable")
            if rows is None
            else rows[keys[rows].argsort(kind="stable")]
        )
        for reach in range(1, _BUCKET_REACH + 1):
            one, other = order[:-reach], order[reach:]
            kept = (keys[one] == keys[other]) & (is_query[one] | is_query[other])
            one, other = one[kept], other[kept]
            kept = (bands[one] == bands[other]).sum(axis=1) >= shared
            found.append(np.column_stack([one[kept], other[kept]]))
    return np.concatenate(found)


def _signs(vectors: Vector, typical: Numbers) -> NDArray[np.uint8]:
    centre = vectors[typical[:: len(typical) // _EXACT_ROWS]].mean(axis=0).round().astype(np.int8)
    return np.vstack([np.packbits(vectors[it] > centre, axis=1) for it in _blocks(len(vectors))])


def _sign_index(signs: NDArray[np.uint8], queries: int) -> Any:
    bits, cells = 8 * signs.shape[1], int(2 * math.sqrt(len(signs)))
    is_celled = queries > _UNCELLED_QUERIES
    index = faiss.index_binary_factory(bits, f"BIVF{cells}" if is_celled else "BFlat")
    faiss.omp_set_num_threads(1)
    if is_celled:
        index.nprobe, index.cp.niter, index.cp.min_points_per_centroid = _PROBES, 4, 1
        index.cp.max_points_per_centroid = _TRAINING_ROWS_A_CELL
        index.train(signs[:: max(len(signs) // (_TRAINING_ROWS_A_CELL * cells), 1)])
    index.add(signs)
    return index


def _by_block(
    queries: int, search: Callable[[slice], tuple[Floats, Numbers]]
) -> tuple[Floats, Numbers]:
    def alone(block: slice) -> tuple[Floats, Numbers]:
        faiss.omp_set_num_threads(1)  # Its own pool spins, and collapses on shared cores.
        return search(block)

    found, places = zip(*in_parallel(alone, _blocks(queries)), strict=True)
    return np.vstack(found), np.vstack(places)


def _blocks(size: int) -> list[slice]:
    return [slice(start, start + _BLOCK) for start in range(0, size, _BLOCK)]
