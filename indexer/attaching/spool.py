"""One scan of an attached index, on disk, so that all of it is checked before any is written."""

from collections.abc import Iterable, Iterator
from itertools import groupby

import orjson

from indexer.attaching.attachments import Attachment
from indexer.scratch import Scratch
from mappings.entries import Entry, Row, Skipped
from mappings.errors import InputError
from mappings.index_bodies import Json


class Spool:
    def __init__(self, attachment: Attachment, hits: Iterable[Json]) -> None:
        self._attachment = attachment
        self.documents = self.unusable = self.phrasings = 0
        self.first_unusable: Skipped | None = None
        self.absent_fields = set(attachment.fields)
        """Those that no document has."""
        self._disk = Scratch("CREATE TABLE hits (id TEXT, origin TEXT, entry, fault TEXT)")
        self._disk.write("INSERT INTO hits VALUES (?, ?, ?, ?)", map(self._checked, hits))

    def entries(self) -> Iterator[Entry]:
        stored = self._disk.read("SELECT entry FROM hits WHERE entry IS NOT NULL")
        return (Entry.from_json(orjson.loads(data)) for (data,) in stored)

    def by_id(self) -> Iterator[tuple[str, list[Row | Skipped]]]:
        """In the order of a store's records.

        Behind an alias, several indices can have one id. The last by name, which after a rollover
        is the newest, gives the entry.
        """
        stored = self._disk.read("SELECT * FROM hits ORDER BY id, origin DESC, entry")
        for document_id, twins in groupby(stored, key=lambda it: it[0]):
            (_, origin, data, fault), *others = twins
            place = _place(origin, document_id)
            first = _row(place, data) if data else Skipped(place, fault)
            reason = f"{origin} has a document with that id too"
            yield document_id, [first, *(Skipped(_place(it[1], it[0]), reason) for it in others)]

    def close(self) -> None:
        self._disk.close()

    def _checked(self, hit: Json) -> tuple[str, str, bytes | None, str | None]:
        document_id, origin = hit["_id"], hit["_index"]
        values = self._attachment.values_in(hit.get("_source", {}))
        self.documents += 1
        self.absent_fields -= values.keys()
        row = self._attachment.row(_place(origin, document_id), document_id, values)
        if isinstance(row, Row):
            entry = Entry(document_id, row.questions, row.answer, row.body, row.metadata)
            try:
                entry.check()
            except InputError as error:
                row = Skipped(row.place, str(error))
            else:
                self.phrasings += len(entry.questions)
                return document_id, origin, orjson.dumps(entry), None
        self.unusable += 1
        self.first_unusable = self.first_unusable or row
        return document_id, origin, None, row.reason


def _place(origin: str, document_id: str) -> str:
    return f"{origin}, document {document_id!r}"


def _row(place: str, data: bytes) -> Row:
    entry = Entry.from_json(orjson.loads(data))
    return Row(place, entry.questions, entry.id, entry.answer, entry.body, entry.metadata)
