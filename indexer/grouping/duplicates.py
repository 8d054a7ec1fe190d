"""Grows groups of duplicates from candidate pairs, without chaining.

Candidates are taken from the closest down. Two groups join only if the scorer confirms the pair
that links them and also their least alike members, so a chain of small edits cannot bring its ends
together. Nor do they join if any two of their members are known to conflict, as "error 4012" and
"error 4021" do, however like a bare "error" each is.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

import numpy as np

from indexer.grouping.judge import Judge, Pair
from indexer.grouping.snapshot import Numbers, Snapshot
from mappings.progress import Progress

Apart = Mapping[int, Collection[int]]
"""For an entry, those that a moderator said are not the same."""

_BATCH = 8_192
_WITNESSES = 3
# Among many pairs the scorer doubts some by chance, so the worst of many need not reach the whole
# threshold. Chosen on QQP's train split.
_LENIENCE = 0.5
_MEMBERS_SEEN = 200  # When looking for the least alike members of two groups.


class Partition:
    """Entries in groups. A group is known by one of its members."""

    def __init__(self, size: int, apart: Apart) -> None:
        self.homes = list(range(size))
        self.groups: dict[int, list[int]] = {}
        """Those of two or more."""
        self._apart = defaultdict(list, {entry: [*others] for entry, others in apart.items()})

    def members(self, entry: int) -> list[int]:
        return self.groups.get(self.homes[entry]) or [entry]

    def keep_apart(self, a: int, b: int) -> None:
        self._apart[a].append(b)
        self._apart[b].append(a)

    def may_join(self, a: int, b: int) -> bool:
        few, many = (a, b) if len(self.members(a)) <= len(self.members(b)) else (b, a)
        refused = (other for it in self.members(few) for other in self._apart.get(it, ()))
        return all(self.homes[it] != self.homes[many] for it in refused)

    def join(self, a: int, b: int) -> None:
        if self.homes[a] != self.homes[b]:
            few, many = sorted((self.members(b), self.members(a)), key=len)
            self.groups.pop(self.homes[few[0]], None)
            self.groups[home := self.homes[many[0]]] = many
            many += few
            for entry in few:
                self.homes[entry] = home

    def detach(self, entry: int) -> None:
        members = self.groups.pop(self.homes[entry], [])
        for it in members:
            self.homes[it] = it
        rest = [it for it in members if it != entry]
        for it in rest:
            self.join(rest[0], it)


def twins_of(snapshot: Snapshot, order: Iterable[int], apart: Apart) -> dict[int, int]:
    """Each entry that repeats one earlier in `order` word for word, with that one."""
    firsts: dict[int, int] = {}
    twins, starts = {}, snapshot.starts.tolist()
    for entry in order:
        if entry not in apart:
            text = "\0".join(snapshot.texts[starts[entry] : starts[entry + 1]])
            key = hash((text.lower().rstrip(" ?？.。") or text, snapshot.bodies.get(entry)))
            if (first := firsts.setdefault(key, entry)) != entry:
                twins[entry] = first
    return twins


def grow(
    partition: Partition,
    candidates: Numbers,
    snapshot: Snapshot,
    judge: Judge,
    threshold: float,
    progress: Progress,
) -> None:
    """Scores a candidate only while its two groups could still join."""
    refused: set[Pair] = set()
    progress.begin("Comparing", len(candidates))
    for start in range(0, len(candidates), _BATCH):
        batch = [(a, b) for a, b in candidates[start : start + _BATCH].tolist()]
        for links in _rounds(partition, batch, refused):
            scores = judge.scores(links)
            checks = {
                link: _witnesses(snapshot, *map(partition.members, link))
                for link, score in zip(links, scores, strict=True)
                if score >= threshold
            }
            seen = [*links, *(pair for pairs in checks.values() for pair in pairs)]
            for pair, score in zip(seen, judge.scores(seen), strict=True):
                if score < threshold and judge.conflict(*pair):
                    partition.keep_apart(*pair)
            for link in links:
                across = math.prod(len(partition.members(it)) for it in link)
                least = threshold * (1 if across <= _WITNESSES else _LENIENCE)
                passes = link in checks and min(judge.scores(checks[link])) >= least
                if passes and partition.may_join(*link):
                    partition.join(*link)
                else:
                    refused.add(_homes(partition, link))
        progress.advance(len(batch))


def obey(partition: Partition, same: Sequence[Pair], apart: Apart) -> None:
    """Join what moderators said is the same. Where their rulings conflict, "not the same" wins."""
    ruled = Partition(len(partition.homes) if same else 0, apart)
    for a, b in same:
        if ruled.may_join(a, b):
            ruled.join(a, b)
    for members in ruled.groups.values():
        together = {it for member in members for it in partition.members(member)}
        if any(not together.isdisjoint(apart.get(it, ())) for it in together):
            # They cannot bring their groups along, and the moderator's word outranks the scorer's.
            for member in members:
                partition.detach(member)
        for member in members:
            partition.join(members[0], member)


def canonical_first(snapshot: Snapshot, members: Sequence[int]) -> list[int]:
    """The canonical entry has an answer if any has; then it is the most typical, or the oldest."""
    typical: Mapping[int, float] = defaultdict(float)
    if len(members) > 2:
        meanings = snapshot.meanings(members)
        typical = dict(
            zip(members, (meanings @ meanings.mean(axis=0)).round(3).tolist(), strict=True)
        )

    def merit(it: int) -> tuple[float, ...]:
        return snapshot.answered[it], len(snapshot.rows(it)), typical[it], -snapshot.revisions[it]

    return sorted(sorted(members), key=merit, reverse=True)


def _rounds(
    partition: Partition, waiting: list[Pair], refused: Collection[Pair]
) -> Iterator[list[Pair]]:
    """Links that can be scored together, since no two of them touch the same group."""
    while waiting:
        now, later, busy = [], [], set[int]()
        for link in waiting:
            homes = _homes(partition, link)
            if homes[0] == homes[1] or homes in refused:
                continue
            if not busy.isdisjoint(homes):
                later.append(link)
            elif partition.may_join(*link):
                now.append(link)
                busy.update(homes)
        yield now
        waiting = later


def _homes(partition: Partition, link: Pair) -> Pair:
    one, other = partition.homes[link[0]], partition.homes[link[1]]
    return (one, other) if one < other else (other, one)


def _witnesses(snapshot: Snapshot, one: Sequence[int], other: Sequence[int]) -> list[Pair]:
    """The least alike pairs across two groups; in small groups, every pair."""
    one, other = one[:_MEMBERS_SEEN], other[:_MEMBERS_SEEN]
    if len(one) * len(other) <= _WITNESSES:
        return [(a, b) for a in one for b in other]
    farthest = (snapshot.meanings(one) @ snapshot.meanings(other).T).argsort(axis=None)[:_WITNESSES]
    return [(one[a], other[b]) for a, b in zip(*np.divmod(farthest, len(other)), strict=True)]
