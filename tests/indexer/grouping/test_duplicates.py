"""Growing groups, whatever the scorer."""

from itertools import combinations

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from indexer.grouping.candidates import Reach, candidates
from indexer.grouping.duplicates import Partition, canonical_first, grow, obey, twins_of
from indexer.grouping.judge import Judge
from mappings.progress import Progress
from tests.indexer.grouping.made_up import Overlap, overlap, snapshot_of, unscaled

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=200)
pairs = st.tuples(st.integers(0, 7), st.integers(0, 7)).filter(lambda it: it[0] != it[1])


def grouped(texts, apart=None, scorer=None):
    snapshot, partition = snapshot_of(texts), Partition(len(texts), apart or {})
    everything = np.ones(len(texts), bool)
    found = candidates(snapshot, everything, everything, unscaled, Reach())
    grow(
        partition, found, snapshot, Judge(snapshot, scorer or Overlap(), unscaled), 0.6, Progress()
    )
    return sorted(map(sorted, partition.groups.values()))


def words(start, count=12):
    return " ".join(f"w{it}" for it in range(start, start + count))


def test_no_group_of_a_long_chain_holds_two_that_are_unlike():
    chain = [words(start) for start in range(40)]
    groups = grouped(chain)
    assert sum(map(len, groups)) > 30
    assert all(overlap(chain[a], chain[b]) >= 0.3 for it in groups for a, b in combinations(it, 2))


def test_in_a_small_group_every_pair_passes():
    assert grouped([words(0, 20), words(3, 20), words(6, 20)]) in ([[0, 1]], [[1, 2]])


def test_a_refused_pair_is_not_joined_through_a_third():
    texts = [f"{words(0)} {it}" for it in "abc"]
    assert grouped(texts) == [[0, 1, 2]]
    assert grouped(texts, {0: {1}, 1: {0}}) in ([[0, 2]], [[1, 2]])


def test_two_that_conflict_are_not_joined_through_a_crowd():
    class OnAndOff(Overlap):
        def scores(self, pairs, vectors):
            conflicts = [{"on", "off"} <= {*a.split(), *b.split()} for a, b in pairs]
            return [(0.45 if it else 0.9, it) for it in conflicts]

    crowd = [f"{words(0, 20)} own{it} more{it}" for it in range(5)]
    groups = grouped([f"{words(0, 20)} on", f"{words(0, 20)} off", *crowd], scorer=OnAndOff())
    assert max(map(len, groups)) > 3
    assert not any({0, 1} <= set(it) for it in groups)


def test_the_pairs_scored_grow_with_the_entries_and_not_with_their_square():
    scorer, texts = Overlap(), [f"{words(0)} own{it}" for it in range(300)]
    assert sum(map(len, grouped(texts, scorer=scorer))) == 300
    assert len(scorer.pairs) == len(set(scorer.pairs)) < 5 * len(texts)


def test_twins_differ_at_most_in_case_and_the_closing_mark():
    snapshot = snapshot_of(["Why?", "why", "C#", "C", "?", "??", "why"])
    assert twins_of(snapshot, range(7), {6: {0}}) == {1: 0}


def test_the_most_typical_member_is_canonical():
    snapshot = snapshot_of([words(0), words(2), words(4)])
    assert canonical_first(snapshot, [0, 1, 2])[0] == 1


@seeded
@given(st.lists(pairs, max_size=6), st.lists(pairs, max_size=4), st.lists(pairs, max_size=4))
def test_rulings_are_obeyed_unless_they_contradict_each_other(scored, same, different):
    apart = {}
    for a, b in different:
        apart.setdefault(a, set()).add(b)
        apart.setdefault(b, set()).add(a)
    partition, ruled = Partition(8, apart), Partition(8, {})
    for link in scored:
        if partition.may_join(*link):
            partition.join(*link)
    for link in same:
        ruled.join(*link)

    obey(partition, same, apart)

    homes = partition.homes
    assert all(homes[a] != homes[b] for a, b in different)
    if all(ruled.homes[a] != ruled.homes[b] for a, b in different):
        assert all(homes[a] == homes[b] for a, b in same)
    for entry in range(8):
        assert sorted(partition.members(entry)) == [
            it for it in range(8) if homes[it] == homes[entry]
        ]
