"""Long columns draw up a shortlist by rough scores, which must not lose the nearest vectors."""

import numpy as np
import pytest

from indexer.stores.embedded.columns import best_rows, build_column, nearest_vectors
from indexer.stores.embedded.view import Segment
from mappings.fields import Field, Kind, quantise, unit

ROWS = 61_000


def embeddings(chance, dimensions):
    centres = chance.standard_normal((ROWS // 50, dimensions), np.float32)
    return centres.repeat(50, axis=0) + 0.6 * chance.standard_normal((ROWS, dimensions), np.float32)


def topics(chance, dimensions):
    return np.sqrt(chance.dirichlet([0.03] * dimensions, ROWS) + 0.005).astype(np.float32)


@pytest.mark.parametrize(
    ("make", "dimensions", "is_rough"),
    [(embeddings, 128, True), (embeddings, 136, False), (embeddings, 24, True), (topics, 48, True)],
)
@pytest.mark.parametrize("share", [1, 0.5, 0.01])
def test_a_long_column_finds_what_an_exact_scan_does(make, dimensions, is_rough, share, tmp_path):
    chance = np.random.default_rng(0)
    vectors = quantise(make(chance, dimensions))
    built = build_column(Field("v", Kind.VECTOR, dimensions), enumerate(map(bytes, vectors)))
    Segment(0, ROWS, {0: built}).save(tmp_path / "arrays")
    column = {it: np.load(tmp_path / "arrays" / f"0.{it}.npy", mmap_mode="r") for it in built}
    allowed, directions = chance.random(ROWS) < share, unit(vectors)

    for query in vectors[chance.integers(ROWS, size=5)]:
        groups, scores = nearest_vectors(column, query, None if share == 1 else allowed, 10)
        exact = np.where(allowed, directions @ query, -np.inf)
        assert exact[groups[best_rows(scores, 10)]] == pytest.approx(np.sort(exact)[:-11:-1])
        assert (len(groups) < allowed.sum()) == (is_rough and share > 0.01)
