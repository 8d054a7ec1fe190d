"""One SQLite file, shared safely by threads and processes."""

import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from filelock import FileLock

from mappings.errors import StoreError, StoreUnavailableError

_SCHEMA = """
CREATE TABLE items (key TEXT PRIMARY KEY, version TEXT NOT NULL, value BLOB NOT NULL);
CREATE TABLE records (
    id TEXT PRIMARY KEY,
    revision INTEGER NOT NULL,
    phrasings INTEGER NOT NULL,  -- 0 for a tombstone
    source TEXT,
    json BLOB NOT NULL
);
CREATE TABLE generations (
    name TEXT PRIMARY KEY,
    token TEXT NOT NULL,  -- Names its tables; never used twice.
    fields BLOB NOT NULL,
    last_document INTEGER NOT NULL DEFAULT 0,
    last_deletion INTEGER NOT NULL DEFAULT 0,
    snapshot_document INTEGER NOT NULL DEFAULT 0,  -- How far the arrays on disk reach.
    snapshot_deletion INTEGER NOT NULL DEFAULT 0
);
"""
_LOCK_SECONDS = 120


class Database:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._local = threading.local()

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """One consistent view. A file that does not exist reads as empty, and is not made."""
        with self._translated():
            if connection := self._connection():
                with _transaction(connection, "BEGIN"):
                    yield connection
            else:
                with closing(sqlite3.connect(":memory:")) as empty:
                    yield empty.executescript(_SCHEMA).connection

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        with self._translated():
            connection = self._connection() or self._create()
            with _transaction(connection, "BEGIN IMMEDIATE"):
                yield connection

    def shrink(self) -> None:
        with self._translated():
            if connection := self._connection():
                connection.executescript("VACUUM; PRAGMA wal_checkpoint(TRUNCATE);")

    def close(self) -> None:
        self._local = threading.local()  # Each thread's connection closes as it is let go.

    def _connection(self) -> sqlite3.Connection | None:
        held: _Held | None = getattr(self._local, "held", None)
        if held and held.process == os.getpid():  # A connection must not cross a fork.
            return held.connection
        return self._connect() if self.path.exists() else None

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(
            self.path, _LOCK_SECONDS, isolation_level=None, check_same_thread=False
        )
        self._local.held = _Held(connection)
        connection.executescript("PRAGMA synchronous = FULL; PRAGMA cache_size = -32000;")
        return connection

    def _create(self) -> sqlite3.Connection:
        """The file appears with its tables, so that no reader meets it half made."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(self.path.with_suffix(".lock")):
            if not self.path.exists():
                draft = self.path.with_suffix(".draft")
                draft.unlink(missing_ok=True)
                with closing(sqlite3.connect(draft)) as connection:
                    connection.executescript(
                        f"PRAGMA page_size = 8192; BEGIN; {_SCHEMA} COMMIT;"
                        "PRAGMA journal_mode = WAL;"
                    )
                draft.rename(self.path)
        return self._connect()

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            busy = getattr(error, "sqlite_errorname", "").startswith("SQLITE_BUSY")
            raise (StoreUnavailableError if busy else StoreError)(
                f"{self.path}: {error}"
            ) from error
        except OSError as error:
            raise StoreError(f"{self.path.parent}: {error.strerror or error}") from error


class _Held:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection = connection
        self.process = os.getpid()

    def __del__(self) -> None:
        self.connection.close()


@contextmanager
def _transaction(connection: sqlite3.Connection, begin: str) -> Iterator[None]:
    connection.execute(begin)
    with connection:
        yield
