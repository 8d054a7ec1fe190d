"""Finds a collection's duplicate groups, working only on what changed since the stored run."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from indexer.catalog import Catalog
from indexer.decisions import read_decisions
from indexer.grouping.candidates import Reach, Scale, candidates
from indexer.grouping.duplicates import Apart, Partition, canonical_first, grow, obey, twins_of
from indexer.grouping.judge import Judge, Pair, Scorer
from indexer.grouping.results import DuplicateGroup
from indexer.grouping.runs import Row, Run, Runs
from indexer.grouping.snapshot import Snapshot, live_entries
from indexer.grouping.stable_ids import inherited_ids
from indexer.grouping.stored_duplicates import GROUPS, KIND, QUEUE
from indexer.lease import leased
from ingest_plugins.embedding import CONTEXT_EMBEDDING, EMBEDDING
from ingest_plugins.minhash import BANDS
from mappings.decisions import Ruling
from mappings.entries import digest_of
from mappings.manifest import Generation
from mappings.progress import Progress

FIELDS = (EMBEDDING, CONTEXT_EMBEDDING, BANDS)
THRESHOLD = 0.5

_SETTLED = "settled"
_GROUPS_A_ROW = 50
_WORTH_REVIEW = 0.3
_LONGEST_QUEUE = 10_000


@dataclass(frozen=True, slots=True)
class Method:
    scorer: Scorer
    scale: Scale
    identity: str
    """Differs whenever a score could."""
    threshold: float
    reach: Reach = Reach()  # noqa: RUF009


def find_duplicates(
    catalog: Catalog, generation: Generation, method: Method, progress: Progress, *, full: bool
) -> list[DuplicateGroup]:
    """The largest first."""
    store, runs = catalog.store, Runs(catalog.store, KIND)
    with leased(store, "search for duplicates") as lease:
        progress.begin("Reading", store.count().entries)
        snapshot = Snapshot.of(
            progress.counted(live_entries(store, generation, FIELDS)), generation
        )
        numbers = {entry_id: number for number, entry_id in enumerate(snapshot.ids)}
        same, apart = _rulings(read_decisions(store, Ruling), numbers)
        stamps = _stamps(snapshot, apart)

        last, basis = runs.find(), digest_of(method.identity, method.threshold, method.reach)
        kept = last if last and last.facts["basis"] == basis and not full else None
        settled = _settled(runs, kept, stamps) if kept else []
        judge = Judge(snapshot, method.scorer, method.scale)
        partition = _regrouped(snapshot, settled, apart, judge, method, progress)
        progress.begin("Storing")
        # As the scorer left them, so that a ruling that is withdrawn leaves no trace.
        lists = {_SETTLED: _settled_rows(partition, stamps)}
        obey(partition, same, apart)

        groups = [canonical_first(snapshot, it) for it in partition.groups.values()]
        groups.sort(key=lambda it: (-len(it), it[0]))
        ids, unused = _ids(runs, last, snapshot, groups)
        lists[GROUPS] = [
            [id, [snapshot.ids[it] for it in members], [snapshot.revisions[it] for it in members]]
            for id, members in zip(ids, groups, strict=True)
        ]
        waiting = list(runs.rows(kept, QUEUE)) if kept else []
        lists[QUEUE] = _queue(snapshot, numbers, waiting, judge.scored, method.threshold)
        lease.check()
        facts = {"basis": basis, "threshold": method.threshold, "unused": unused}
        runs.sweep(runs.write(facts, lists), last)
    return [
        DuplicateGroup(id, members, [snapshot.question(it) for it in group])
        for (id, members, _), group in zip(lists[GROUPS], groups, strict=True)
    ]


def _regrouped(
    snapshot: Snapshot,
    settled: Sequence[Sequence[int]],
    apart: Apart,
    judge: Judge,
    method: Method,
    progress: Progress,
) -> Partition:
    is_new, is_searched = np.ones(len(snapshot), bool), np.ones(len(snapshot), bool)
    is_new[[entry for group in settled for entry in group]] = False
    twins = twins_of(snapshot, is_new.argsort(kind="stable").tolist(), apart)
    is_searched[list(twins)] = False
    partition = Partition(len(snapshot), apart)
    for group in settled:
        if len(group) > 1:
            first, *rest = [twins.get(entry, entry) for entry in group]
            for entry in rest:
                partition.join(first, entry)

    progress.begin("Finding candidates")
    pairs = candidates(snapshot, is_new & is_searched, is_searched, method.scale, method.reach)
    grow(partition, pairs, snapshot, judge, method.threshold, progress)
    for twin, first in twins.items():
        partition.join(first, twin)
        if is_new[twin]:
            judge.scored[first, twin] = 1.0
    return partition


def _rulings(rulings: Sequence[Ruling], numbers: Mapping[str, int]) -> tuple[list[Pair], Apart]:
    same, apart = [], defaultdict(set)
    for ruling in rulings:
        if ruling.a in numbers and ruling.b in numbers:
            a, b = numbers[ruling.a], numbers[ruling.b]
            if ruling.same:
                same.append((a, b))
            else:
                apart[a].add(b)
                apart[b].add(a)
    return same, dict(apart)


def _stamps(snapshot: Snapshot, apart: Apart) -> list[str]:
    """An entry whose stamp changes leaves its group, and is matched afresh."""
    ids = snapshot.ids
    refusals = {entry: sorted(ids[it] for it in others) for entry, others in apart.items()}
    return [
        digest_of(id, revision, refusals.get(entry))
        for entry, (id, revision) in enumerate(zip(ids, snapshot.revisions, strict=True))
    ]


def _settled_rows(partition: Partition, stamps: Sequence[str]) -> list[Row]:
    """Every entry's stamp, group by group. Several groups share a row, to keep the pages few."""
    groups = [
        " ".join(stamps[it] for it in partition.members(entry))
        for entry, home in enumerate(partition.homes)
        if entry == home
    ]
    return [groups[at : at + _GROUPS_A_ROW] for at in range(0, len(groups), _GROUPS_A_ROW)]


def _settled(runs: Runs, last: Run, stamps: Sequence[str]) -> list[list[int]]:
    """The last run's groups, of one entry too, less the entries that have changed."""
    numbers = {stamp: number for number, stamp in enumerate(stamps)}
    return [
        [numbers[stamp] for stamp in group.split() if stamp in numbers]
        for row in runs.rows(last, _SETTLED)
        for group in row
    ]


def _ids(
    runs: Runs, last: Run | None, snapshot: Snapshot, groups: Sequence[Sequence[int]]
) -> tuple[list[int], int]:
    rows = runs.rows(last, GROUPS) if last else ()
    old = {member: id for id, members, _ in rows for member in members}
    memberships = (
        (place, old.get(snapshot.ids[it])) for place, group in enumerate(groups) for it in group
    )
    return inherited_ids(memberships, len(groups), last.facts["unused"] if last else 1)


def _queue(
    snapshot: Snapshot,
    numbers: Mapping[str, int],
    waiting: Sequence[Row],
    scored: Mapping[Pair, float],
    threshold: float,
) -> list[Row]:
    """The pairs that a moderator's word would help most: those nearest the threshold."""
    scores = {}
    for ids, revisions, score in waiting:
        a, b = (numbers.get(id, -1) for id in ids)
        if min(a, b) >= 0 and [snapshot.revisions[a], snapshot.revisions[b]] == revisions:
            scores[a, b] = score
    scores |= {pair: round(score, 4) for pair, score in scored.items() if score >= _WORTH_REVIEW}
    pairs = sorted(scores, key=lambda it: abs(scores[it] - threshold))[:_LONGEST_QUEUE]
    return [
        [[snapshot.ids[it] for it in pair], [snapshot.revisions[it] for it in pair], scores[pair]]
        for pair in pairs
    ]
