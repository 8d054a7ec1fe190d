"""Groups unanswered questions into the gaps that they point to.

A gap is one question in many wordings, far tighter than a TCUSS cluster, and may be asked just
twice. So this is average linkage down to a floor, which needs no more than two queries to work.
"""

from collections.abc import Mapping, Sequence
from zlib import crc32

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from indexer.grouping.candidates import Scale
from indexer.grouping.neighbours import exact_neighbours
from indexer.grouping.snapshot import Numbers
from ingest_plugins.embedding import EMBEDDING
from ingest_plugins.tokens import TOKENS
from mappings.fields import Floats, Value, unit

# The least mean cosine within a gap, for few queries and for many: among many, topics abut. The
# second was chosen on Banking77's train split.
_QUERIES, _ALIKE = (30, 300), (0.55, 0.65)
_LINKED = 5_000
_TOKEN_COLUMNS = 256


def vectors_of(values: Sequence[Mapping[str, Value]], dimensions: int) -> Floats:
    """Unit rows. A text that the encoder cannot read has its hashed tokens, in columns apart."""
    is_read = all(EMBEDDING in it for it in values)
    vectors = np.zeros((len(values), dimensions + (0 if is_read else _TOKEN_COLUMNS)), np.float32)
    for vector, own in zip(vectors, values, strict=True):
        if EMBEDDING in own:
            vector[:dimensions] = own[EMBEDDING]
        elif isinstance(tokens := own.get(TOKENS), tuple):
            vector[[dimensions + crc32(it.encode()) % _TOKEN_COLUMNS for it in tokens]] = 1
    return unit(vectors)


def recurring(vectors: Floats, counts: Sequence[int], scale: Scale) -> list[list[int]]:
    """Groups of rows, the most often asked first, each with its most typical row first."""
    if not len(vectors):
        return []
    weights, alike = np.array(counts, np.float32), float(np.interp(len(vectors), _QUERIES, _ALIKE))
    # Past what can be linked at once, the commonest and a sample of the others stand for them all.
    order = np.lexsort((np.random.default_rng(0).random(len(weights)), -weights))
    linked, rest = order[:_LINKED], order[_LINKED:]
    labels = np.empty(len(vectors), np.intp)
    labels[linked] = _average_linkage(vectors[linked], scale, alike)
    if len(rest):
        means = np.array([vectors[linked[it]].mean(axis=0) for it in _groups(labels[linked])])
        closeness, nearest = exact_neighbours(vectors[rest], means, 1)
        alone = len(means) + np.arange(len(rest))
        labels[rest] = np.where(scale(closeness[:, 0]) >= alike, nearest[:, 0], alone)

    def typical_first(rows: Numbers) -> list[int]:
        typical = vectors[rows] @ (weights[rows] @ vectors[rows])
        return [int(it) for it in rows[np.argsort(-typical.round(3), kind="stable")]]

    return [typical_first(it) for it in sorted(_groups(labels), key=lambda it: -weights[it].sum())]


def _average_linkage(vectors: Floats, scale: Scale, alike: float) -> Numbers:
    if len(vectors) < 2:
        return np.zeros(len(vectors), np.intp)
    distances = (1 - scale(squareform(vectors @ vectors.T, checks=False))).clip(0)
    return np.asarray(fcluster(linkage(distances, "average"), 1 - alike, "distance") - 1, np.intp)


def _groups(labels: Numbers) -> list[Numbers]:
    order = np.argsort(labels, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)
