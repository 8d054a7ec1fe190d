"""A generation's tables: its documents, their facets, and a log of deletions."""

import secrets
import sqlite3
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self

import numpy as np
import orjson
from numpy.typing import NDArray

from mappings.errors import NotFoundError
from mappings.fields import Document, Field, Kind, Terms, Value
from mappings.filters import AnyOf, Clause, Either
from mappings.store import Match

_KEY = "entry_id, revision, position"
_REVISION = "WHERE entry_id = ? AND revision = ?"


@dataclass(frozen=True, slots=True)
class Documents:
    """A row of `generations`, good for one transaction.

    Documents are numbered as they are written. Those of one revision are written together, so the
    number of the first, called its group, stands for the revision.
    """

    connection: sqlite3.Connection
    name: str
    token: str
    fields: tuple[Field, ...]
    last_document: int
    last_deletion: int
    snapshot_document: int
    snapshot_deletion: int

    @classmethod
    def find(cls, connection: sqlite3.Connection, name: str) -> Self | None:
        row = connection.execute("SELECT * FROM generations WHERE name = ?", [name]).fetchone()
        return cls(connection, row[0], row[1], _fields(row[2]), *row[3:]) if row else None

    @classmethod
    def open(cls, connection: sqlite3.Connection, name: str) -> Self:
        if found := cls.find(connection, name):
            return found
        raise NotFoundError(f"there is no generation {name}")

    @classmethod
    def create(cls, connection: sqlite3.Connection, name: str, fields: Sequence[Field]) -> None:
        token = secrets.token_hex(6)
        values = "".join(f"value{column}, " for column in range(len(fields)))
        for statement in (
            f"CREATE TABLE documents_{token} (number INTEGER PRIMARY KEY, entry_id TEXT, revision,"
            f" position, phrasings, text TEXT, facets, {values} UNIQUE ({_KEY}))",
            f"CREATE TABLE facets_{token} (facet TEXT, first, PRIMARY KEY (facet, first))"
            " WITHOUT ROWID",
            f"CREATE TABLE deletions_{token} (number INTEGER PRIMARY KEY AUTOINCREMENT, first)",
        ):
            connection.execute(statement)
        connection.execute(
            "INSERT INTO generations (name, token, fields) VALUES (?, ?, ?)",
            [name, token, orjson.dumps(list(fields))],
        )

    def drop(self) -> None:
        for table in ("documents", "facets", "deletions"):
            self.connection.execute(f"DROP TABLE {table}_{self.token}")
        self.connection.execute("DELETE FROM generations WHERE name = ?", [self.name])

    def write(self, documents: Sequence[Document]) -> None:
        ordered = sorted(documents, key=lambda it: (it.entry_id, it.revision, it.position))
        self.delete([(it.entry_id, it.revision) for it in ordered if it.position == 0])
        numbered = list(enumerate(ordered, self.last_document + 1))
        marks = ", ".join("?" * (7 + len(self.fields)))
        self.connection.executemany(
            f"INSERT INTO documents_{self.token} VALUES ({marks})",
            (self._row(number, document) for number, document in numbered),
        )
        self.connection.executemany(
            f"INSERT INTO facets_{self.token} VALUES (?, ?)",
            ((facet, number) for number, it in numbered if it.position == 0 for facet in it.facets),
        )
        self._set("last_document", self.last_document + len(ordered))

    def delete(self, revisions: Sequence[tuple[str, int]]) -> None:
        for revision in revisions:
            if first := self._refile(revision, ()):
                self.connection.execute(f"DELETE FROM documents_{self.token} {_REVISION}", revision)
                self._log_deletion(first)

    def replace_facets(self, facets: Mapping[Match, Terms]) -> None:
        update = f"UPDATE documents_{self.token} SET facets = ? {_REVISION}"
        for match, new in facets.items():
            if self._refile(revision := (match.entry_id, match.revision), new):
                self.connection.execute(update, [orjson.dumps(new), *revision])
        # Moving the log on, with nothing in it, makes every view drop the filters that it holds.
        self._log_deletion(0)
        self.connection.execute(f"DELETE FROM deletions_{self.token} WHERE first = 0")

    def mark_snapshot(self, last_document: int, last_deletion: int) -> None:
        self._set("snapshot_document", last_document)
        self._set("snapshot_deletion", last_deletion)
        self.connection.execute(
            f"DELETE FROM deletions_{self.token} WHERE number <= ?", [last_deletion]
        )

    def of_revision(self, entry_id: str, revision: int) -> list[Document]:
        names = [field.name for field in self.fields]
        return self._select(names, "entry_id = ? AND revision = ?", [entry_id, revision], -1)

    def page(
        self, names: Collection[str], after: tuple[str, int, int], size: int
    ) -> list[Document]:
        return self._select(names, f"({_KEY}) > (?, ?, ?)", after, size)

    def raw(self, field: Field, after: int, through: int) -> Iterator[tuple[int, bytes]]:
        """The group and the stored value of each document in a range that has the field."""
        column = f"value{self.fields.index(field)}"
        return self.connection.execute(
            f"SELECT number - position, {column} FROM documents_{self.token}"
            f" WHERE number > ? AND number <= ? AND length({column}) > 0",
            [after, through],
        )

    def deleted_after(self, deletion: int) -> NDArray[np.int64]:
        return self._groups(f"deletions_{self.token} WHERE number > ?", [deletion])

    def satisfying(self, clause: Clause) -> NDArray[np.int64]:
        table = f"facets_{self.token}"
        if isinstance(clause, Either):
            return np.concatenate([np.empty(0, int), *map(self.satisfying, clause.ranges)])
        if isinstance(clause, AnyOf):
            marks = ", ".join("?" * len(clause.facets))
            return self._groups(f"{table} WHERE facet IN ({marks})", clause.facets)
        return self._groups(f"{table} WHERE facet BETWEEN ? AND ?", [clause.low, clause.high])

    def first_groups(self, limit: int) -> list[int]:
        query = f"SELECT number FROM documents_{self.token} WHERE position = 0 LIMIT ?"
        return [number for (number,) in self.connection.execute(query, [limit])]

    def matches(self, groups: Collection[int]) -> dict[int, Match]:
        rows = self.connection.execute(
            f"SELECT number, entry_id, revision, phrasings FROM documents_{self.token}"
            " WHERE number IN (SELECT value FROM json_each(?))",
            [orjson.dumps(list(groups)).decode()],
        )
        return {
            number: Match(entry_id, revision, size) for number, entry_id, revision, size in rows
        }

    def _refile(self, revision: tuple[str, int], facets: Terms) -> int | None:
        """File a revision under these facets alone. Returns its group, if it has documents."""
        query = f"SELECT number, facets FROM documents_{self.token} {_REVISION} AND position = 0"
        if not (row := self.connection.execute(query, revision).fetchone()):
            return None
        first, old, table = int(row[0]), set(orjson.loads(row[1])), f"facets_{self.token}"
        for facet in old.difference(facets):
            query = f"DELETE FROM {table} WHERE facet = ? AND first = ?"
            self.connection.execute(query, [facet, first])
        for facet in set(facets) - old:
            self.connection.execute(f"INSERT INTO {table} VALUES (?, ?)", [facet, first])
        return first

    def _log_deletion(self, first: int) -> None:
        query = f"INSERT INTO deletions_{self.token} (first) VALUES (?)"
        self._set("last_deletion", self.connection.execute(query, [first]).lastrowid or 0)

    def _groups(self, source: str, arguments: Sequence[object]) -> NDArray[np.int64]:
        query = f"SELECT json_group_array(first) FROM {source}"  # Far quicker than a row for each.
        return np.array(orjson.loads(self.connection.execute(query, arguments).fetchone()[0]), int)

    def _row(self, number: int, it: Document) -> tuple[object, ...]:
        values = (_encoded(it.values.get(field.name)) for field in self.fields)
        head = number, it.entry_id, it.revision, it.position, it.phrasings, it.text
        return *head, orjson.dumps(it.facets), *values

    def _select(
        self, names: Collection[str], where: str, arguments: Sequence[object], limit: int
    ) -> list[Document]:
        wanted = {column: it for column, it in enumerate(self.fields) if it.name in names}
        columns = "".join(f", value{column}" for column in wanted)
        rows = self.connection.execute(
            f"SELECT {_KEY}, phrasings, text, facets{columns} FROM documents_{self.token}"
            f" WHERE {where} ORDER BY {_KEY} LIMIT {limit}",
            arguments,
        )
        return [_document(row, wanted.values()) for row in rows]

    def _set(self, column: str, value: int) -> None:
        query = f"UPDATE generations SET {column} = ? WHERE name = ?"
        self.connection.execute(query, [value, self.name])


@lru_cache(256)
def _fields(stored: bytes) -> tuple[Field, ...]:
    return tuple(map(Field.from_json, orjson.loads(stored)))


def _encoded(value: Value | None) -> bytes | None:
    if isinstance(value, tuple):
        return " ".join(value).encode()
    return value.tobytes() if isinstance(value, np.ndarray) else value


def _document(row: Sequence[Any], fields: Collection[Field]) -> Document:
    values: dict[str, Value] = {}
    for field, data in zip(fields, row[6:], strict=True):
        if data is None:
            continue
        if field.kind is Kind.VECTOR:
            values[field.name] = np.frombuffer(data, np.int8)
        else:
            values[field.name] = data if field.kind is Kind.BYTES else tuple(data.decode().split())
    return Document(row[0], row[1], row[2], row[3], row[4], tuple(orjson.loads(row[5])), values)
