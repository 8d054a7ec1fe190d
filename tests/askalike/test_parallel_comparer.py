"""A long search for duplicates is shared with a second process, and finds the same."""

import psutil
import pytest

from askalike import parallel_comparer
from rescorer.comparer import Comparer
from tests.askalike.forum import POSTS, entries

# Only the synonym makes these alike, so a helper must have the collection's own analyser.
CODED = {
    f"{name}-{thing}": f"How do I reset my {name} {thing}?"
    for thing in ("router", "camera", "doorbell", "speaker", "watch", "scanner")
    for name in ("Zorbex", "Quillon")
}


def helpers():
    return [it for it in psutil.Process().children() if parallel_comparer.__name__ in it.cmdline()]


def outcome(collection):
    groups = [it.ids for it in collection.duplicates(full=True)]
    queue = collection.review_queue(limit=1_000).items
    return groups, {(it.a.id, it.b.id): pytest.approx(it.score, abs=1e-3) for it in queue}


@pytest.fixture
def alone(faq, monkeypatch):
    """What one process finds. Later runs have a helper from the start."""
    faq.set_synonyms([["Zorbex", "Quillon"]])
    faq.add([*POSTS, *entries(**CODED)])
    found = outcome(faq)
    assert sum(ids[0] in CODED for ids in found[0]) == len(CODED) // 2
    monkeypatch.setattr(parallel_comparer, "_PAIRS_ALONE", 0)
    monkeypatch.setattr(parallel_comparer, "_FEWEST_SHARED", 2)
    monkeypatch.setattr(parallel_comparer, "cores", lambda: 2)
    return found


def test_the_helper_takes_its_share_and_ends_with_the_run(faq, alone, monkeypatch):
    here, asked = [], []
    for kind, seen in ((Comparer, here), (parallel_comparer.ParallelComparer, asked)):

        def watched(self, pairs, *arguments, scores=kind.scores, seen=seen):
            seen.extend(pairs)
            return scores(self, pairs, *arguments)

        monkeypatch.setattr(kind, "scores", watched)

    faq.duplicates(full=True)
    assert len(here) < 0.7 * len(asked)
    assert helpers() == []
    assert outcome(faq) == alone


def test_the_share_of_a_killed_helper_is_not_lost(faq, alone, monkeypatch):
    killed, scores = [], Comparer.scores

    def killing(self, *arguments):
        if not killed:
            killed.append(helpers()[0])
            killed[0].kill()
        return scores(self, *arguments)

    monkeypatch.setattr(Comparer, "scores", killing)
    assert outcome(faq) == alone
    assert killed
