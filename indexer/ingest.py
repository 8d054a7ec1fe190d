"""The one way in which entries are written: decide, encode, then compare and swap."""

import secrets
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace

from indexer.catalog import Catalog
from indexer.grouping.placing import placed
from ingest_plugins.pipeline import Earlier
from mappings.batches import batched
from mappings.entries import Record, next_revision
from mappings.errors import NotFoundError
from mappings.fields import Document
from mappings.manifest import Generation
from mappings.store import Change, Match

BATCH_PHRASINGS = 2_000

_ATTEMPTS = 10
_MILLISECOND = 1_000_000

Decide = Callable[[Record | None], Record | None]
"""From an entry's current record to its next, whatever its revision; or None to leave it alone.

It may be called again, if another writer gets there first.
"""


@dataclass(frozen=True, slots=True)
class Edit:
    id: str
    decide: Decide
    phrasings: int = 1


@dataclass(frozen=True, slots=True)
class Outcome:
    id: str
    before: Record | None
    after: Record | None
    """None if nothing was written."""
    rejection: str | None = None


@dataclass(frozen=True, slots=True)
class _Prepared:
    edits: Sequence[Edit]
    before: Mapping[str, Record]
    after: Sequence[Record]
    documents: dict[str, list[list[Document]]]
    """By generation, for each of `after`."""


@dataclass(frozen=True, slots=True)
class Writer:
    catalog: Catalog
    as_of: int | None = None
    """When the edits were accepted, in nanoseconds, if they have waited in a queue since.

    They then never replace a later write, and making them twice is the same as once.
    """
    encoded: Earlier | None = None
    """Entries that were encoded for a fit, before they were written."""
    keeps_revisions: bool = False
    """For a restore, whose records have theirs."""

    def write(self, edits: Sequence[Edit], *, wait: bool = True) -> list[Outcome]:
        """Edits to distinct entries. With `wait`, the next search finds them."""
        return self._commit(self._prepare(edits), wait)

    def stream(self, edits: Iterable[Edit]) -> Iterator[Outcome]:
        """Any number of edits, which searches find after the store's next `refresh`."""
        # One batch is encoded, outside the interpreter lock, while another is analysed or stored.
        ahead: deque[Future[_Prepared]] = deque()
        with ThreadPoolExecutor(2) as pool:
            for batch in batched(edits, BATCH_PHRASINGS, lambda edit: edit.phrasings):
                ahead.append(pool.submit(self._prepare, batch))
                if len(ahead) > 1:
                    yield from self._commit(ahead.popleft().result(), wait=False)
            for remaining in ahead:
                yield from self._commit(remaining.result(), wait=False)

    def _prepare(self, edits: Sequence[Edit]) -> _Prepared:
        before = self.catalog.store.read_records([edit.id for edit in edits])
        decided = (self._decide(edit, before.get(edit.id)) for edit in edits)
        prepared = _Prepared(edits, before, [*filter(None, decided)], {})
        self._encode_for_new_generations(prepared)
        return prepared

    def _decide(self, edit: Edit, current: Record | None) -> Record | None:
        if self.as_of is None:
            revision = next_revision(current)
        else:
            moment = self.as_of - self.as_of % _MILLISECOND
            if current and current.revision >= moment:
                return None
            revision = moment + secrets.randbelow(_MILLISECOND)  # Two deliveries must differ.
        record = edit.decide(current)
        return record and (record if self.keeps_revisions else replace(record, revision=revision))

    def _encode_for_new_generations(self, prepared: _Prepared) -> None:
        if not prepared.after:
            return
        manifest = self.catalog.read().manifest
        new = [it for it in manifest.written if it.name not in prepared.documents]
        replaced = [
            prepared.before[it.id] for it in prepared.after if it.entry and it.id in prepared.before
        ]
        for generation in new:
            earlier = earlier_documents(self.catalog, manifest.active, replaced)
            if self.encoded and not earlier:
                ids = {record.id for record in prepared.after}
                among = [it for it in self.encoded.indexed if it.record.id in ids]
                earlier = Earlier(self.encoded.generation, among)
            try:
                pipeline = self.catalog.pipeline(generation)
            except NotFoundError:  # Its models go with it, if a switch came while it was loading.
                if generation in self.catalog.read().manifest.written:
                    raise
                self._encode_for_new_generations(prepared)
                return
            made = pipeline.documents(prepared.after, earlier)
            made = placed(self.catalog, manifest, generation, prepared.after, made)
            prepared.documents[generation.name] = made

    def _commit(self, prepared: _Prepared, wait: bool, attempts: int = _ATTEMPTS) -> list[Outcome]:
        store, before = self.catalog.store, prepared.before
        self._encode_for_new_generations(prepared)
        is_answered = any(record.entry and record.entry.answer for record in prepared.after)
        if is_answered and not self.catalog.recent().manifest.has_answers:
            self.catalog.update(lambda manifest: replace(manifest, has_answers=True))
        changes = [
            Change(
                record,
                before[record.id].revision if record.id in before else None,
                {name: documents[index] for name, documents in prepared.documents.items()},
            )
            for index, record in enumerate(prepared.after)
        ]
        rejections = {it.entry_id: it for it in store.commit(changes, wait=wait)} if changes else {}
        written = {record.id: record for record in prepared.after if record.id not in rejections}
        self._catch_up(prepared, written)

        outcomes, again = [], []
        for edit in prepared.edits:
            rejection = rejections.get(edit.id)
            if rejection and rejection.conflict and attempts > 1:
                again.append(edit)
            else:
                reason = rejection.reason if rejection else None
                outcomes.append(Outcome(edit.id, before.get(edit.id), written.get(edit.id), reason))
        return outcomes + (self._commit(self._prepare(again), wait, attempts - 1) if again else [])

    def _catch_up(self, prepared: _Prepared, written: Mapping[str, Record]) -> None:
        """A rebuild that began during the commit may have passed these entries already."""
        store, known = self.catalog.store, set(prepared.documents)
        self._encode_for_new_generations(prepared)
        replaced = [
            Match.of(it) for it in prepared.before.values() if it.entry and it.id in written
        ]
        for name in prepared.documents.keys() - known:
            documents = [it for each in prepared.documents[name] for it in each]
            with suppress(NotFoundError):
                store.write_documents(name, [it for it in documents if it.entry_id in written])
                store.delete_documents(name, replaced)
                store.refresh()


def earlier_documents(
    catalog: Catalog, source: Generation, records: Iterable[Record]
) -> Earlier | None:
    """What a generation already holds for these records, so that it need not be encoded again."""
    if matches := [Match.of(record) for record in records if record.entry]:
        with suppress(NotFoundError):
            return Earlier(
                source, [*filter(None, catalog.store.resolve(source.name, matches).values())]
            )
    return None
