"""Reads the last run's duplicate groups and its queue for review."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from indexer.grouping.results import DuplicateGroup, DuplicatePair, Page
from indexer.grouping.runs import Row, Run, Runs, check_page, member_of, paged, unchanged_entries
from mappings import limits
from mappings.batches import batched
from mappings.decisions import Ruling
from mappings.entries import Entry
from mappings.store import Store

KIND = "duplicates"
GROUPS = "groups"
"""Rows of a group's id, its members' ids and their revisions."""
QUEUE = "queue"
"""Rows of two ids, their revisions and the score."""

_GROUPS_A_READ = 500


class StoredDuplicates:
    def __init__(self, store: Store) -> None:
        self._store, self._runs = store, Runs(store, KIND)
        self._homes: tuple[Sequence[str], Mapping[str, tuple[int, int]]] = [], {}

    def threshold(self) -> float | None:
        return float(run.facts["threshold"]) if (run := self._runs.find()) else None

    def groups(self, offset: int, limit: int) -> Page[DuplicateGroup]:
        check_page(offset, limit)
        if not (run := self._runs.find()):
            return Page([], 0, None, None)

        def show(rows: Sequence[Row]) -> list[DuplicateGroup | None]:
            return [
                DuplicateGroup(id, [it.id for it in entries], [it.question for it in entries])
                if len(entries) > 1
                else None
                for id, entries in self._loaded(rows)
            ]

        return paged(
            self._runs.rows(run, GROUPS, offset), show, run, run.sizes[GROUPS], offset, limit
        )

    def queue(self, offset: int, limit: int) -> Page[DuplicatePair]:
        """A pair leaves it as soon as it is ruled on."""
        check_page(offset, limit)
        if not (run := self._runs.find()):
            return Page([], 0, None, None)
        rows = list(self._runs.rows(run, QUEUE))
        if ruled := set(self._store.item_keys(Ruling.PREFIX)):
            rows = [row for row in rows if Ruling(row[0][0], row[0][1], True).key not in ruled]

        def show(rows: Sequence[Row]) -> list[DuplicatePair | None]:
            loaded = self._loaded([(score, ids, revisions) for ids, revisions, score in rows])
            return [
                DuplicatePair(member_of(both[0]), member_of(both[1]), score) if both[1:] else None
                for score, both in loaded
            ]

        return paged(rows[offset:], show, run, len(rows), offset, limit)

    def groups_of(self, ids: Iterable[str]) -> dict[str, int]:
        """For those of the entries that are in one."""
        homes = self._members(run) if (run := self._runs.find()) else {}
        current = unchanged_entries(self._store, {(id, homes[id][1]) for id in ids if id in homes})
        return {id: homes[id][0] for id, _ in current}

    def merged(self, entries: Iterable[Entry], *, drop_answers: bool) -> Iterator[Entry]:
        """The entries, with each group's duplicates folded into it as phrasings."""
        run, replaced = self._runs.find(), dict[str, Entry | None]()
        for rows in batched(self._runs.rows(run, GROUPS) if run else (), _GROUPS_A_READ):
            for _, members in self._loaded(rows):
                replaced |= {it.id: None for it in members}
                replaced |= {it.id: it for it in _folded(members, drop_answers)}
        return filter(None, (replaced.get(entry.id, entry) for entry in entries))

    def _members(self, run: Run) -> Mapping[str, tuple[int, int]]:
        """By entry, its group and its revision."""
        pages, homes = self._homes
        if pages != run.pages[GROUPS]:
            homes = {
                id: (group, revision)
                for group, ids, revisions in self._runs.rows(run, GROUPS)
                for id, revision in zip(ids, revisions, strict=True)
            }
            self._homes = run.pages[GROUPS], homes
        return homes

    def _loaded(self, rows: Sequence[Row]) -> list[tuple[Row, list[Entry]]]:
        keyed = [(label, [*zip(ids, revisions, strict=True)]) for label, ids, revisions in rows]
        entries = unchanged_entries(self._store, {key for _, keys in keyed for key in keys})
        return [(label, [entries[it] for it in keys if it in entries]) for label, keys in keyed]


def _folded(members: Sequence[Entry], drop_answers: bool) -> list[Entry]:
    """One entry for the group; unless answers may be dropped, one for each different answer."""
    by_answer: dict[str, list[Entry]] = {}
    for member in members:
        answer = members[0].answer if drop_answers or not member.answer else member.answer
        by_answer.setdefault(answer, []).append(member)
    return [
        replace(
            own[0],
            questions=(*{it: None for each in own for it in each.questions},)[: limits.PHRASINGS],
        )
        for own in by_answer.values()
    ]
