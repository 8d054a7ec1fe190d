"""The `Store` interface over one SQLite file for each collection."""

import secrets
import shutil
import sqlite3
import threading
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from filelock import FileLock

from indexer.stores.embedded.database import Database
from indexer.stores.embedded.documents import Documents
from indexer.stores.embedded.view import Segment, View, snapshot_path
from mappings.entries import Record
from mappings.errors import ConflictError, StoreError
from mappings.fields import Document, Field, Terms
from mappings.filters import Clause
from mappings.store import (
    MANIFEST_KEY,
    Change,
    Counts,
    Indexed,
    Item,
    Match,
    Probe,
    Rejection,
    Retrieved,
)

_FILE = "collection.sqlite3"
_PAGE = 2_000
_LAST_CHARACTER = chr(0x10FFFF)
# A snapshot is made anew once this many documents, and this share, have changed since the last.
_SNAPSHOT_CHANGES, _SNAPSHOT_SHARE = 500, 0.05


class EmbeddedStore:
    def __init__(self, folder: Path, collection: str) -> None:
        self._root = folder.absolute()
        self._folder = self._root / collection
        self._database = Database(self._folder / _FILE)
        self._views: dict[str, View] = {}
        self._viewing = threading.Lock()

    @property
    def location(self) -> str:
        return str(self._root)

    def describe(self) -> str:
        return f"embedded, SQLite {sqlite3.sqlite_version}"

    def collections(self) -> list[str]:
        def is_used(file: Path) -> bool:
            tables = " UNION ALL ".join(
                f"SELECT 1 FROM {it}" for it in ("items", "records", "generations")
            )
            with Database(file).reading() as connection:
                return bool(connection.execute(f"{tables} LIMIT 1").fetchone())

        return sorted(file.parent.name for file in self._root.glob(f"*/{_FILE}") if is_used(file))

    def read_item(self, key: str) -> Item | None:
        rows = self._select("SELECT key, value, version FROM items WHERE key = ?", key)
        return Item(*rows[0]) if rows else None

    def write_item(self, key: str, value: bytes, *, replaces: str | None) -> str:
        version = secrets.token_hex(8)
        with self._database.writing() as connection:
            if _version(connection, key) != replaces:
                raise ConflictError(f"{key} was changed by another writer")
            connection.execute("REPLACE INTO items VALUES (?, ?, ?)", [key, version, value])
        return version

    def delete_item(self, key: str, *, version: str | None = None) -> None:
        if self._database.path.exists():
            with self._database.writing() as connection:
                query = "DELETE FROM items WHERE key = ? AND version = coalesce(?, version)"
                connection.execute(query, [key, version])

    def item_keys(self, prefix: str) -> list[str]:
        query = "SELECT key FROM items WHERE key BETWEEN ? AND ? ORDER BY key"
        return [key for (key,) in self._select(query, prefix, prefix + _LAST_CHARACTER)]

    def scan_items(self, prefix: str) -> Iterator[Item]:
        return filter(None, map(self.read_item, self.item_keys(prefix)))

    def read_records(self, ids: Collection[str]) -> dict[str, Record]:
        with self._database.reading() as connection:
            query = "SELECT json FROM records WHERE id = ?"
            rows = chain.from_iterable(connection.execute(query, [id]) for id in ids)
            return {record.id: record for record in (Record.from_json(data) for (data,) in rows)}

    def scan_records(self, *, source: str | None = None, after: str = "") -> Iterator[Record]:
        query = "SELECT id, json FROM records WHERE id > ? AND (?2 IS NULL OR source = ?2)"
        while rows := self._select(f"{query} ORDER BY id LIMIT {_PAGE}", after, source):
            yield from (Record.from_json(data) for _, data in rows)
            after = rows[-1][0]

    def count(self) -> Counts:
        query = "SELECT count(*), coalesce(sum(phrasings), 0) FROM records WHERE phrasings > 0"
        return Counts(*self._select(query)[0])

    def commit(self, changes: Sequence[Change], *, wait: bool) -> list[Rejection]:
        if not changes:
            return []
        accepted, rejections = [], []
        with self._database.writing() as connection:
            for change in changes:
                if _revision(connection, change.record.id) == change.replaces:
                    accepted.append(change)
                else:
                    reason = "it was changed by another writer"
                    rejections.append(Rejection(change.record.id, reason, conflict=True))
            connection.executemany(
                "REPLACE INTO records VALUES (?, ?, ?, ?, ?)", (_row(it.record) for it in accepted)
            )
            for name in {name for change in accepted for name in change.documents}:
                if documents := Documents.find(connection, name):
                    named = [change for change in accepted if name in change.documents]
                    documents.delete([(it.record.id, it.replaces) for it in named if it.replaces])
                    documents.write([each for it in named for each in it.documents[name]])
        return rejections

    def refresh(self) -> None:
        for generation in self.generations():
            try:
                with FileLock(self._folder / "arrays.lock"):
                    self._snapshot(generation)
            except OSError as error:
                raise StoreError(f"{self._folder}: {error.strerror or error}") from error

    def generations(self) -> list[str]:
        return [name for (name,) in self._select("SELECT name FROM generations ORDER BY name")]

    def create_generation(
        self, generation: str, fields: Sequence[Field], sample: Sequence[Document], size: int
    ) -> None:
        with self._database.writing() as connection:
            if not Documents.find(connection, generation):
                Documents.create(connection, generation, fields)

    def activate_generation(self, generation: str) -> None:
        """Nothing but askalike reads this store, and it goes by the manifest."""

    def drop_generation(self, generation: str) -> None:
        if generation in self.generations():
            with self._database.writing() as connection:
                if documents := Documents.find(connection, generation):
                    documents.drop()
                    self._remove_snapshots(documents.token)
        self._views.pop(generation, None)

    def write_documents(self, generation: str, documents: Sequence[Document]) -> None:
        with self._database.writing() as connection:
            Documents.open(connection, generation).write(documents)

    def delete_documents(self, generation: str, matches: Sequence[Match]) -> None:
        with self._database.writing() as connection:
            if documents := Documents.find(connection, generation):
                documents.delete([(match.entry_id, match.revision) for match in matches])

    def replace_facets(self, generation: str, facets: Mapping[Match, Terms]) -> None:
        with self._database.writing() as connection:
            Documents.open(connection, generation).replace_facets(facets)

    def scan_documents(self, generation: str, fields: Collection[str]) -> Iterator[Document]:
        after = "", 0, 0
        while True:
            with self._database.reading() as connection:
                page = Documents.open(connection, generation).page(fields, after, _PAGE)
            if not page:
                return
            yield from page
            after = page[-1].entry_id, page[-1].revision, page[-1].position

    def retrieve(
        self, generation: str, probes: Sequence[Probe | None], clauses: Sequence[Clause], limit: int
    ) -> Retrieved:
        with self._database.reading() as connection:
            documents = Documents.open(connection, generation)
            with self._viewing:
                view = View.of(documents, self._folder, self._views.get(generation))
                self._views = {generation: view}  # Only the active generation is searched.
            rankings = [view.groups(documents, probe, clauses, limit) for probe in probes]
            matches = documents.matches(set(chain(*rankings)))
            return Retrieved(
                [[matches[group] for group in ranking if group in matches] for ranking in rankings],
                _version(connection, MANIFEST_KEY),
            )

    def resolve(
        self, generation: str, matches: Sequence[Match], *, held: Collection[Match] = ()
    ) -> dict[Match, Indexed | None]:
        resolved: dict[Match, Indexed | None] = {}
        with self._database.reading() as connection:
            documents = Documents.open(connection, generation)
            query = "SELECT json FROM records WHERE id = ? AND revision = ? AND phrasings > 0"
            for match in matches:
                key = match.entry_id, match.revision
                if not (row := connection.execute(query, key).fetchone()):
                    continue
                if match in held:
                    resolved[match] = None
                elif len(found := documents.of_revision(*key)) == match.phrasings:
                    resolved[match] = Indexed(Record.from_json(row[0]), found)
        return resolved

    def destroy(self) -> None:
        """Empties the file but leaves it: other processes would go on writing to a removed one."""
        if not self._database.path.exists():
            return
        with self._database.writing() as connection:
            for (name,) in connection.execute("SELECT name FROM generations").fetchall():
                Documents.open(connection, name).drop()
            connection.execute("DELETE FROM records")
            connection.execute("DELETE FROM items")
        self._remove_snapshots("*")
        self._database.shrink()

    def close(self) -> None:
        self._database.close()
        self._views = {}

    def _snapshot(self, generation: str) -> None:
        with self._database.reading() as connection:
            if not (it := Documents.find(connection, generation)):
                return
            reach = it.last_document, it.last_deletion
            changes = sum(reach) - it.snapshot_document - it.snapshot_deletion
            if changes < max(_SNAPSHOT_CHANGES, _SNAPSHOT_SHARE * it.snapshot_document):
                return
            path = snapshot_path(self._folder, it.token, *reach)
            Segment.read(it, 0, it.last_document).save(path)
        with self._database.writing() as connection:
            if (now := Documents.find(connection, generation)) and now.token == it.token:
                now.mark_snapshot(*reach)
        self._remove_snapshots(it.token, keep=path if now else None)

    def _remove_snapshots(self, token: str, keep: Path | None = None) -> None:
        for path in set(self._folder.glob(f"arrays-{token}-*")) - {keep}:
            shutil.rmtree(path, ignore_errors=True)

    def _select(self, query: str, *arguments: object) -> list[Any]:
        with self._database.reading() as connection:
            return connection.execute(query, arguments).fetchall()


def _version(connection: sqlite3.Connection, key: str) -> str | None:
    row = connection.execute("SELECT version FROM items WHERE key = ?", [key]).fetchone()
    return row[0] if row else None


def _revision(connection: sqlite3.Connection, entry_id: str) -> int | None:
    row = connection.execute("SELECT revision FROM records WHERE id = ?", [entry_id]).fetchone()
    return row[0] if row else None


def _row(record: Record) -> tuple[object, ...]:
    phrasings = len(record.entry.questions) if record.entry else 0
    return record.id, record.revision, phrasings, record.source, record.to_json()
