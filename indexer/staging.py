"""Turns rows into entries, on disk, so that a whole file is checked before anything is written."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import orjson

from indexer.scratch import Scratch
from mappings.batches import batched
from mappings.entries import Entry, Imported, Row, Skipped
from mappings.errors import InputError

_NO_ID_YET = "?"
_READ_BATCH = 200
_SCHEMA = """
CREATE TABLE rows (id TEXT, place TEXT, entry);
CREATE TABLE entries (number INTEGER PRIMARY KEY, place TEXT, entry);
"""


@dataclass(frozen=True, slots=True)
class Staged:
    """An entry of the input, in brief."""

    number: int
    id: str | None
    imported: Imported


class Staging:
    def __init__(self, rows: Iterable[Row | Skipped]) -> None:
        self._disk = Scratch(_SCHEMA)
        self.rows = self.repeats = self.phrasings = 0
        self.skipped: list[Skipped] = []
        self.staged: list[Staged] = []
        self._disk.write("INSERT INTO rows VALUES (?, ?, ?)", self._checked(rows))
        self._disk.write("INSERT INTO entries VALUES (?, ?, ?)", self._grouped())
        self.staged.sort(key=lambda it: it.number)

    def entries(self, rows: Iterable[Staged], id_of: Callable[[Staged], str]) -> Iterator[Entry]:
        query = "SELECT entry FROM json_each(?) JOIN entries ON number = value ORDER BY key"
        for batch in batched(rows, _READ_BATCH):
            cells = self._disk.read(query, orjson.dumps([it.number for it in batch]).decode())
            for row, (cell,) in zip(batch, list(cells), strict=True):
                yield Entry.from_json(orjson.loads(cell) | {"id": id_of(row)})

    def place(self, staged: Staged) -> str:
        ((place,),) = self._disk.read("SELECT place FROM entries WHERE number = ?", staged.number)
        return str(place)

    def close(self) -> None:
        self._disk.close()

    def _checked(self, rows: Iterable[Row | Skipped]) -> Iterator[tuple[str | None, str, bytes]]:
        for row in rows:
            self.rows += 1
            if isinstance(row, Skipped):
                self.skipped.append(row)
                continue
            entry_id = _NO_ID_YET if row.id is None else row.id
            entry = Entry(entry_id, row.questions, row.answer, row.body, row.metadata)
            try:
                entry.check()
            except InputError as error:
                self.skipped.append(Skipped(row.place, str(error)))
            else:
                yield row.id, row.place, orjson.dumps(entry)

    def _grouped(self) -> Iterator[tuple[int, str, bytes]]:
        seen = set()
        rows = self._disk.read("SELECT rowid, id, place, entry FROM rows ORDER BY id, rowid")
        for _, group in groupby(rows, key=lambda row: row[1] or row[0]):
            (number, entry_id, place, data), *others = group
            entry = Entry.from_json(orjson.loads(data))
            if others:
                entry = self._merged(entry, place, [row[2:] for row in others])
                data = orjson.dumps(entry)
            imported = Imported.of(entry)
            if entry_id is None and imported.content in seen:
                self.repeats += 1
                continue
            if entry_id is None:
                seen.add(imported.content)
            self.staged.append(Staged(number, entry_id, imported))
            self.phrasings += len(entry.questions)
            yield number, place, data

    def _merged(self, entry: Entry, first_place: str, rows: Sequence[tuple[str, bytes]]) -> Entry:
        """Rows that share an id are phrasings of one entry."""
        for place, data in rows:
            try:
                merged = _joined(entry, Entry.from_json(orjson.loads(data)), first_place)
                merged.check()
            except InputError as error:
                self.skipped.append(Skipped(place, str(error)))
            else:
                self.repeats += merged == entry
                entry = merged
        return entry


def _joined(entry: Entry, row: Entry, first_place: str) -> Entry:
    for part in ("answer", "body"):
        if len({getattr(entry, part), getattr(row, part)} - {""}) > 1:
            raise InputError(f"conflict: the id {entry.id!r} has another {part} at {first_place}")
    metadata = dict(entry.metadata)
    for key, value in row.metadata.items():
        if (known := metadata.setdefault(key, value)) != value:
            kept, more = (it if isinstance(it, list) else [it] for it in (known, value))
            metadata[key] = kept + [it for it in more if it not in kept]
    questions = tuple(dict.fromkeys(entry.questions + row.questions))
    return Entry(entry.id, questions, entry.answer or row.answer, entry.body or row.body, metadata)
