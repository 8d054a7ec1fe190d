"""Brings a collection into step with its sources. Every refusal comes before the first write."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from indexer.identity import new_id, recognise
from indexer.ingest import Edit, Outcome
from indexer.staging import Staged, Staging
from mappings.batches import batched, sampled
from mappings.entries import Entry, Imported, Record, Skipped
from mappings.errors import ConflictError, InputError
from mappings.store import Store

MOST_SKIPPED = 0.1
MOST_PRUNED = 0.2

_READ_BATCH = 1_000


@dataclass(frozen=True, slots=True)
class Policy:
    prune: bool = False
    """Delete the entries that have vanished from their source."""
    force: bool = False
    """Go on however many rows are skipped or pruned."""
    overwrite: bool = False
    """Replace entries that were edited elsewhere, or that belong to another source."""


@dataclass(frozen=True, slots=True)
class IndexReport:
    """Counts are of entries."""

    added: int = 0
    updated: int = 0
    unchanged: int = 0
    repeats: int = 0
    """Rows that repeated another exactly."""
    pruned: int = 0
    vanished: Sequence[str] = ()
    """The ids that the source no longer has, pruned or not."""
    kept: Sequence[str] = ()
    """The ids that were edited elsewhere since the last import, and so were left alone."""
    skipped: Sequence[Skipped] = ()
    ids: Sequence[str] = ()
    """The id of each entry of the input, in order."""

    @property
    def counts(self) -> dict[str, int]:
        return {
            "added": self.added,
            "updated": self.updated,
            "unchanged": self.unchanged,
            "vanished": len(self.vanished),
            "skipped": len(self.skipped),
            "repeats": self.repeats,
            "kept": len(self.kept),
            "pruned": self.pruned,
        }

    def __add__(self, other: "IndexReport") -> "IndexReport":
        return IndexReport(*(getattr(self, it) + getattr(other, it) for it in self.__slots__))


class Import:
    """One source's rows, compared with what the store holds.

    With no source, the rows are a person's edits: they replace what is there, and an entry goes on
    belonging to its source.
    """

    def __init__(
        self,
        store: Store,
        source: str | None,
        staging: Staging,
        policy: Policy,
        *,
        always: bool = False,
        records: Iterable[Record] | None = None,
    ) -> None:
        """With `always`, unchanged entries get a new revision too, to shut out older writes.

        Where the rows are only part of their source, `records` are those of that part.
        """
        self._always = always
        self._store, self._source, self._policy = store, source, policy
        self.staging = staging
        self._last: dict[str, Imported] = {}
        self._edited: set[str] = set()
        if records is None:
            records = store.scan_records(source=source) if source else ()
        for record in records:
            if record.entry and record.imported:
                self._last[record.id] = record.imported
                if _is_edited(record):
                    self._edited.add(record.id)
        self._ids = recognise(staging.staged, self._last)
        self._name_new_rows()
        present = set(self._ids.values())
        self._vanished = tuple(it for it in self._last if it not in present)

    def check(self, claims: dict[str, str | None]) -> None:
        """`claims` gathers the source of each id among the imports of one command."""
        staging, skipped, policy = self.staging, self.staging.skipped, self._policy
        if not policy.force and len(skipped) > MOST_SKIPPED * staging.rows:
            raise InputError(
                f"{skipped[0]}. {len(skipped):,} of {staging.rows:,} rows cannot be used, so "
                "nothing was indexed; --force indexes the rest"
            )
        if policy.prune and self._vanished and not policy.force:
            gone = f"{len(self._vanished):,} of the {len(self._last):,} entries of {self._source}"
            if skipped:
                raise InputError(f"{skipped[0]}; --prune would delete {gone}, and needs --force")
            if len(self._vanished) > MOST_PRUNED * len(self._last):
                raise InputError(f"--prune would delete {gone}; add --force if that is right")
        if self._source:
            self._check_owners(claims)

    def edits(self) -> Iterator[Edit]:
        rows = list(self._changed())
        for row, entry in zip(rows, self._entries(rows), strict=True):
            yield Edit(entry.id, partial(self._write, entry, row.imported), len(entry.questions))
        for entry_id in self._vanished if self._policy.prune else ():
            yield Edit(entry_id, self._prune)

    def foresee(self) -> Iterator[Outcome]:
        """The outcomes that `edits` would have, with nothing written."""
        for edits in batched(self.edits(), _READ_BATCH):
            records = self._store.read_records([edit.id for edit in edits])
            for edit in edits:
                yield Outcome(edit.id, records.get(edit.id), edit.decide(records.get(edit.id)))

    def size(self) -> int:
        return sum(1 for _ in self._changed()) + self._policy.prune * len(self._vanished)

    def report(self, outcomes: Iterator[Outcome]) -> IndexReport:
        """Consumes the outcomes of `edits`."""
        added = updated = pruned = 0
        kept, rejected = set(self._edited), []
        for it in outcomes:
            old, new = (record and record.entry for record in (it.before, it.after))
            if it.rejection:
                rejected.append(Skipped(f"the entry {it.id!r}", it.rejection))
            elif it.after:
                kept.discard(it.id)
                added += old is None
                updated += bool(old and new and old != new)
                pruned += new is None
        ids = tuple(self._ids[row.number] for row in self.staging.staged)
        left_alone = len(kept.intersection(ids)) + len(rejected)
        return IndexReport(
            added=added,
            updated=updated,
            unchanged=max(len(ids) - added - updated - left_alone, 0),
            repeats=self.staging.repeats,
            pruned=pruned,
            vanished=self._vanished,
            kept=tuple(sorted(kept)),
            skipped=(*self.staging.skipped, *rejected),
            ids=ids,
        )

    def _entries(self, rows: Iterable[Staged]) -> Iterator[Entry]:
        return self.staging.entries(rows, lambda row: self._ids[row.number])

    def _changed(self) -> Iterator[Staged]:
        for row in self.staging.staged:
            entry_id = self._ids[row.number]
            if self._last.get(entry_id) != row.imported or entry_id in self._edited:
                yield row

    def _name_new_rows(self) -> None:
        """An entry keeps its id when it is edited, so the id for its old text may be taken."""
        taken = set(self._ids.values())
        for rows in batched(
            (it for it in self.staging.staged if it.number not in self._ids), _READ_BATCH
        ):
            attempt = 0
            while rows:
                proposed = {new_id(self._source, row, attempt): row for row in rows}
                records = self._store.read_records(proposed)
                for entry_id, row in proposed.items():
                    if entry_id not in taken and self._is_free(records.get(entry_id), row.imported):
                        self._ids[row.number] = entry_id
                rows, attempt = [row for row in rows if row.number not in self._ids], attempt + 1

    def _is_free(self, record: Record | None, imported: Imported) -> bool:
        """The id is unused, or holds this very row and no other source has taken it over."""
        if not record or not record.entry:
            return True
        is_taken_over = self._source and self._is_foreign(record, imported)
        return record.entry.digest() == imported.content and not is_taken_over

    def _check_owners(self, claims: dict[str, str | None]) -> None:
        named = (row for row in self.staging.staged if row.id is not None)
        for rows in batched(named, _READ_BATCH):
            new = [str(row.id) for row in rows if row.id not in self._last]
            records = {} if self._policy.overwrite else self._store.read_records(new)
            for row in rows:
                record = records.get(str(row.id))
                if (other := claims.setdefault(str(row.id), self._source)) != self._source:
                    fault = f"is in {other} too; change the ids, or give the files one --source"
                elif record and self._is_foreign(record, row.imported):
                    fault = _owned_by(record.source)
                else:
                    continue
                raise ConflictError(f"{self.staging.place(row)}: the id {row.id!r} {fault}")

    def _is_foreign(self, record: Record, imported: Imported) -> bool:
        if not record.entry or record.source == self._source:
            return False
        return bool(record.source) or record.entry.digest() != imported.content

    def _write(self, entry: Entry, imported: Imported, current: Record | None) -> Record | None:
        if not self._source:
            return (
                edited(entry, current)
                if self._always or not current or current.entry != entry
                else None
            )
        if current and current.entry and not self._policy.overwrite:
            if self._is_foreign(current, imported):
                raise ConflictError(f"the id {entry.id!r} was taken by another writer meanwhile")
            if _is_edited(current) and current.entry != entry:
                self._edited.add(entry.id)
                return None
        return Record(entry.id, 0, entry, self._source, imported)

    def _prune(self, current: Record | None) -> Record | None:
        if not current or current.source != self._source:
            return None
        return None if _is_edited(current) and not self._policy.overwrite else deleted(current)


def sampled_entries(imports: Sequence[Import], size: int) -> list[Entry]:
    """Only those drawn are read back from the disk."""
    drawn = sampled(((it, row) for it in imports for row in it.staging.staged), size)
    read = {it: it._entries([row for own, row in drawn if own is it]) for it in imports}
    return [next(read[own]) for own, _ in drawn]


def edited(entry: Entry, current: Record | None) -> Record:
    """The record of a person's edit, which its source's next import will leave alone."""
    return (
        replace(current, entry=entry) if current and current.entry else Record(entry.id, 0, entry)
    )


def deleted(current: Record | None) -> Record | None:
    return Record(current.id, 0, None) if current and current.entry else None


def _owned_by(source: str | None) -> str:
    if not source:
        return "belongs to an entry that came from no file; --overwrite takes it over"
    return f'belongs to {source}; use --source "{source}" if this is that file, or else --overwrite'


def _is_edited(record: Record) -> bool:
    return bool(
        record.entry and record.imported and record.entry.digest() != record.imported.content
    )
