"""Neighbours, against a comparison of every pair."""

from itertools import combinations

import numpy as np
import pytest

from indexer.grouping import neighbours as module
from indexer.grouping.neighbours import band_pairs, cosines, neighbours
from mappings.fields import quantise, unit
from tests.indexer.grouping.made_up import blobs


@pytest.mark.parametrize(
    ("exact_rows", "queries"),
    [(25_000, 3_000), (500, 3_000), (500, 100)],
    ids=["exact", "cells", "signs"],
)
def test_each_way_of_searching_finds_the_nearest(monkeypatch, exact_rows, queries):
    monkeypatch.setattr(module, "_EXACT_ROWS", exact_rows)
    vectors = quantise(blobs([4] * 1_000, spread=0.5, dimensions=384)[0])
    asked, among = np.arange(queries), np.arange(1, len(vectors), 2)

    found, rows = neighbours(vectors, asked, among, 2)

    exact = unit(vectors[asked]) @ unit(vectors[among]).T
    best = among[np.argsort(-exact, axis=1)[:, :2]]
    assert (rows == best).mean() > 0.97
    assert found[:, 0] == pytest.approx(cosines(vectors, asked, rows[:, 0]), abs=1e-4)


def test_a_row_of_zeros_is_like_nothing():
    vectors = np.array([[0] * 8, [127] * 8], np.int8)
    assert cosines(vectors, np.array([0, 0, 1]), np.array([0, 1, 1])).tolist() == [0, 0, 1]


def test_band_pairs_share_enough_bands_and_have_a_query():
    chance = np.random.default_rng(0)
    bands = np.repeat(chance.integers(2**60, size=(20, 16)), 3, axis=0)
    is_changed = chance.random(bands.shape) < 0.35
    bands[is_changed] = chance.integers(2**60, size=is_changed.sum())
    is_query = chance.random(len(bands)) < 0.5

    wanted = {
        (a, b)
        for a, b in combinations(range(len(bands)), 2)
        if (bands[a] == bands[b]).sum() >= 6 and (is_query[a] or is_query[b])
    }
    assert len(wanted) > 10
    assert set(map(tuple, band_pairs(bands, is_query, 6).tolist())) == wanted


def test_a_crowded_bucket_gives_few_pairs():
    assert len(band_pairs(np.ones((2_000, 1), np.int64), np.ones(2_000, bool), 1)) < 4_000
