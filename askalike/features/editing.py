"""Entries in and out."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import asdict
from functools import partial
from itertools import chain
from typing import Any

import orjson

from askalike.features.upkeep import Upkeep
from indexer.generations import SAMPLE_ENTRIES
from indexer.importing import Import, IndexReport, Policy, deleted, edited, sampled_entries
from indexer.ingest import BATCH_PHRASINGS, Decide, Edit, Outcome, Writer
from indexer.readers import Input, ReadOptions, inputs, read_entries, rows_of
from indexer.staging import Staging
from ingest_plugins.encoder import load_encoder, pin_of
from mappings.batches import batched
from mappings.entries import Entry, Record, Row, Skipped
from mappings.errors import ConflictError, InputError, NotFoundError, StoreError

Given = Mapping[str, Any] | Entry
Rows = Iterable[Row | Skipped]

_LISTED = 5
_SYNCHRONOUS_ENTRIES = 500


class Editing(Upkeep):
    def index(
        self,
        *files: str | os.PathLike[str] | Input,
        source: str | None = None,
        options: ReadOptions | None = None,
        prune: bool = False,
        force: bool = False,
        overwrite: bool = False,
        dry_run: bool = False,
        as_of: int | None = None,
    ) -> IndexReport:
        """Bring the collection into step with files or folders, then do any refit that is due.

        Each file is a source of its own name, unless `source` names one for them all. `prune`
        deletes the entries that a source no longer has. `force` goes on however many rows are
        skipped or pruned. `overwrite` replaces entries that were edited elsewhere or belong to
        another source. `dry_run` reports without writing. `as_of` is as for `add`.
        """
        sources: dict[str, list[Rows]] = {}
        named = inputs(os.fspath(it) for it in files if not isinstance(it, Input))
        for file in (*named, *(it for it in files if isinstance(it, Input))):
            sources.setdefault(source or file.name, []).append(self._read(file, options))
        joined = {name: chain(*readings) for name, readings in sources.items()}
        return self._import(joined, Policy(prune, force, overwrite), dry_run=dry_run, as_of=as_of)

    def add(self, entries: Iterable[Given], *, as_of: int | None = None) -> IndexReport:
        """Add entries, or replace those with the same ids. The next search finds them.

        Nothing is written if one is invalid. `as_of` is for queues: see `Writer.as_of`.
        """
        if isinstance(entries, Mapping | Entry | str):
            raise InputError("add takes a list of entries")
        with closing(Staging(rows_of(map(_as_mapping, entries)))) as staging:
            if staging.skipped:
                raise InputError(f"{staging.skipped[0]}; nothing was added")
            work = Import(self._store, None, staging, Policy(), always=as_of is not None)
            self._generations.create(self._wishes(), sampled_entries([work], SAMPLE_ENTRIES))
            writer = Writer(self._catalog, as_of)
            if len(staging.staged) <= _SYNCHRONOUS_ENTRIES:
                report = work.report(iter(writer.write(list(work.edits()))))
            else:
                report = work.report(writer.stream(work.edits()))
                self._store.refresh()
        if report.skipped:
            raise StoreError(
                f"{report.skipped[0]}; {len(report.skipped):,} entries were not stored"
            )
        return report

    def put(self, entry: Given, *, if_revision: int | None = None) -> Record:
        """Write one entry with an id; with `if_revision`, only over that revision (0: none)."""
        (row,) = rows_of([_as_mapping(entry)])
        if isinstance(row, Skipped) or row.id is None:
            raise InputError(row.reason if isinstance(row, Skipped) else "the entry has no id")
        new = Entry(row.id, row.questions, row.answer, row.body, row.metadata)
        new.check()
        new = Entry.from_json(orjson.loads(orjson.dumps(new)))
        self._generations.create(self._wishes(), [new])
        (outcome,) = self._edit([new.id], partial(edited, new), if_revision)
        assert outcome.after
        return outcome.after

    def record(self, entry_id: str) -> Record:
        """An entry with its revision and its source."""
        record = self._store.read_records([entry_id]).get(entry_id)
        if not record or not record.entry:
            self._catalog.read()
            raise NotFoundError(f"there is no entry {entry_id!r}")
        return record

    def get(self, entry_id: str) -> Entry | None:
        record = self._store.read_records([entry_id]).get(entry_id)
        return record.entry if record else None

    def entries(self, *, source: str | None = None, after: str = "") -> Iterator[Entry]:
        """Every entry whose id comes after `after`, in order of id."""
        self._catalog.read()
        return (it.entry for it in self._store.scan_records(source=source, after=after) if it.entry)

    def delete(self, ids: Iterable[str] | str, *, if_revision: int | None = None) -> int:
        """Returns how many of the entries existed."""
        self._catalog.read()
        distinct = [ids] if isinstance(ids, str) else list(dict.fromkeys(ids))
        return sum(bool(it.after) for it in self._edit(distinct, deleted, if_revision))

    def destroy(self) -> None:
        """Delete the whole collection, with its decisions and models."""
        self._store.destroy()
        self._catalog.find()

    def _read(self, file: Input, options: ReadOptions | None) -> Iterator[Row | Skipped]:
        reading = read_entries(file, options or ReadOptions())
        self.progress.inform(f"{reading.name}: {reading.understood}")
        yield from reading.rows

    def _edit(self, ids: Sequence[str], change: Decide, if_revision: int | None) -> list[Outcome]:
        def decide(current: Record | None) -> Record | None:
            if if_revision not in (None, current.revision if current and current.entry else 0):
                raise ConflictError("the entry has changed since that revision")
            return change(current)

        writer = Writer(self._catalog)
        batches = batched((Edit(entry_id, decide) for entry_id in ids), BATCH_PHRASINGS)
        outcomes = [outcome for batch in batches for outcome in writer.write(batch)]
        if rejected := next((it for it in outcomes if it.rejection), None):
            raise StoreError(f"the entry {rejected.id!r} was not written: {rejected.rejection}")
        return outcomes

    def _import(
        self,
        sources: Mapping[str, Rows],
        policy: Policy,
        *,
        dry_run: bool = False,
        as_of: int | None = None,
    ) -> IndexReport:
        self._catalog.find()  # A store that is down or too new should say so before a long read.
        with ExitStack() as stack:
            self.progress.begin("Reading")
            imports = [
                Import(self._store, name, stack.enter_context(closing(Staging(rows))), policy)
                for name, rows in sources.items()
            ]
            claims: dict[str, str | None] = {}
            for each in imports:
                each.check(claims)
            self._note_blank_answers(imports)
            if dry_run:
                return sum((it.report(it.foresee()) for it in imports), IndexReport())
            encoded = None
            if not self.exists():
                sample = sampled_entries(imports, SAMPLE_ENTRIES)
                size = sum(it.staging.phrasings for it in imports)
                encoded = self._generations.create(self._wishes(), sample, fit_for=size)
            elif wished := self.settings.encoder:  # A mistyped name should stop every write.
                load_encoder(pin_of(wished, self.settings.resources), self.settings.resources)
            writer = Writer(self._catalog, as_of, encoded)
            self.progress.begin("Indexing", sum(it.size() for it in imports))
            report = IndexReport()
            for each in imports:
                report += each.report(self.progress.counted(writer.stream(each.edits())))
        self.maintain()
        return report

    def _note_blank_answers(self, imports: Sequence[Import]) -> None:
        for staging in (it.staging for it in imports):
            blank = [row for row in staging.staged if not row.imported.answer]
            if blank and len(blank) < len(staging.staged):
                places = "; ".join(map(staging.place, blank[:_LISTED]))
                more = f"; and {len(blank) - _LISTED:,} more" if len(blank) > _LISTED else ""
                self.progress.inform(f"Kept without an answer ({len(blank):,}): {places}{more}")


def _as_mapping(entry: Given) -> Mapping[str, Any]:
    return asdict(entry) if isinstance(entry, Entry) else entry
