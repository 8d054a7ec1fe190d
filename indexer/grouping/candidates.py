"""The pairs of entries worth the scorer's time, most promising first."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from indexer.grouping.neighbours import band_pairs, cosines, neighbours
from indexer.grouping.snapshot import Numbers, Snapshot
from mappings.fields import Floats, Vector

Mask = NDArray[np.bool_]
Scale = Callable[[Floats], Floats]
"""Turns an encoder's cosines into those of the default encoder, for which constants are chosen."""


@dataclass(frozen=True, slots=True)
class Reach:
    """Chosen on slices of QQP's train split and of OPPO-xiaobu, for F1 and the pairs scored."""

    neighbours: int = 6
    cosine: float = 0.75
    bands: int = 6
    """Of 16: a Jaccard similarity of about 0.7."""
    banded_cosine: float = 0.6


def candidates(
    snapshot: Snapshot, queries: Mask, among: Mask, scale: Scale, reach: Reach
) -> Numbers:
    """[pairs, 2] distinct entries, of which one is among `queries` and the other among `among`."""
    is_post = np.zeros(len(snapshot), bool)
    is_post[list(snapshot.bodies)] = True
    owners, entries = snapshot.owners, np.arange(len(snapshot))
    found = [
        _near(snapshot.vectors, owners, queries, among, scale, reach),
        _near(snapshot.contexts, entries, queries & is_post, among & is_post, scale, reach),
        _banded(snapshot, queries, among, scale, reach),
    ]
    pairs, closeness = (np.concatenate(part) for part in zip(*found, strict=True))
    pairs = np.sort(pairs, axis=1)
    keys = pairs[:, 0] * len(snapshot) + pairs[:, 1]
    order = np.lexsort((keys, -closeness))
    _, firsts = np.unique(keys[order], return_index=True)
    return pairs[order[np.sort(firsts)]]


def _near(
    vectors: Vector, owners: Numbers, queries: Mask, among: Mask, scale: Scale, reach: Reach
) -> tuple[Numbers, Floats]:
    nothing = np.empty((0, 2), np.intp), np.empty(0, np.float32)
    if not queries.any():
        return nothing
    readable = vectors.any(axis=1)
    asked, base = (np.flatnonzero(it[owners] & readable) for it in (queries, among))
    if not len(asked) or not len(base):
        return nothing
    # Twice as many, because the nearest to a phrasing are itself and its entry's other phrasings.
    found, rows = neighbours(vectors, asked, base, 2 * reach.neighbours + 1)
    closeness, own = scale(found), np.broadcast_to(owners[asked][:, None], rows.shape)
    is_other = owners[rows] != own
    kept = is_other & (is_other.cumsum(axis=1) <= reach.neighbours) & (closeness >= reach.cosine)
    return np.column_stack([own[kept], owners[rows[kept]]]), closeness[kept]


def _banded(
    snapshot: Snapshot, queries: Mask, among: Mask, scale: Scale, reach: Reach
) -> tuple[Numbers, Floats]:
    """These find rewordings that the encoder misjudges, and texts that it cannot read."""
    used = (queries | among)[snapshot.owners[snapshot.banded]]
    banded = snapshot.banded[used]
    places = band_pairs(snapshot.bands[used], queries[snapshot.owners[banded]], reach.bands)
    keys = np.unique(places[:, 0] * len(banded) + places[:, 1])
    rows = banded[np.column_stack(np.divmod(keys, max(len(banded), 1)))]
    one, other = snapshot.owners[rows.T]
    found = cosines(snapshot.vectors, *rows.T)
    closeness = scale(found)
    # Pairs near enough for the vectors to judge, yet not among their nearest, are left to them.
    is_missed = (found == 0) | ((closeness >= reach.banded_cosine) & (closeness < reach.cosine))
    is_wanted = (queries[one] & among[other]) | (queries[other] & among[one])
    kept = is_missed & is_wanted & (one != other)
    return np.column_stack([one[kept], other[kept]]), closeness[kept]
