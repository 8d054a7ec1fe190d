"""How titles and bodies are weighed, whatever the scorer."""

from dataclasses import replace

import numpy as np

from indexer.grouping.judge import UNSURE, Judge
from tests.indexer.grouping.made_up import Overlap, snapshot_of, unscaled
from tests.indexer.stores.samples import vector_of

WORDS_ENCODED = 24


def prose(seed, count):
    letters = np.random.default_rng(seed).choice([*"abcdefghijklmnopqrstuvwxyz"], (count, 6))
    return [*map("".join, letters)]


def judged(*posts, scorer=None):
    """Two posts, each as the words of its title and of its body."""
    titles, bodies = zip(*posts, strict=True)
    snapshot = replace(
        snapshot_of([*map(" ".join, titles)]),
        bodies=dict(enumerate(map(" ".join, bodies))),
        contexts=np.array([vector_of(" ".join(it[:WORDS_ENCODED])) for it in bodies]),
    )
    return Judge(snapshot, scorer or Overlap(), unscaled).scores([(0, 1)])[0]


def test_bodies_that_are_alike_only_by_opening_in_the_same_words_do_not_confirm_a_title():
    shared, title = prose(0, 19), prose(0, 8)
    one, other = shared + prose(1, 60), shared + prose(2, 60)
    assert judged((title, one), (title, other)) == UNSURE
    in_other_order = shared[::-1] + prose(2, 60)
    assert judged((title, one), (title, in_other_order)) == 1


def test_under_unrelated_titles_long_bodies_are_scored_only_if_they_are_near_copies():
    body, scorer = prose(0, 100), Overlap()
    first = body[:8], body
    assert judged(first, (prose(1, 8), prose(2, 100)), scorer=scorer) == 0
    assert len(scorer.pairs) == 1
    assert judged(first, (prose(1, 8), body + prose(2, 3))) > 0.9
