"""Grouping unanswered questions."""

import pytest

from indexer.grouping import gaps
from tests.indexer.grouping.made_up import blobs, unscaled


@pytest.mark.parametrize("linked", [5_000, 40], ids=["all linked", "a sample"])
def test_groups_are_ranked_by_how_often_they_were_asked(monkeypatch, linked):
    monkeypatch.setattr(gaps, "_LINKED", linked)
    vectors, labels = blobs([40, 20, 2, 1], dimensions=200)
    counts = [50 if label == 2 else 1 for label in labels]
    groups = gaps.recurring(vectors, counts, unscaled)
    assert [labels[it].tolist() for it in groups] == [[2] * 2, [0] * 40, [1] * 20, [3]]


def test_a_wording_that_is_asked_often_stands_for_its_group():
    vectors, _ = blobs([5], dimensions=200)
    assert gaps.recurring(vectors, [1, 1, 1, 9, 1], unscaled)[0][0] == 3
