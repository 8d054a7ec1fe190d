"""Tables on disk for what may not fit in memory. They are gone with the process."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from mappings.errors import StoreError


class Scratch:
    def __init__(self, schema: str) -> None:
        self._connection = sqlite3.connect("", check_same_thread=False)
        self._connection.executescript(schema)

    def write(self, statement: str, rows: Iterable[Sequence[object]]) -> None:
        with _translated():
            self._connection.executemany(statement, rows)

    def read(self, query: str, *arguments: object) -> Iterator[Any]:
        with _translated():
            # Not `yield from`, which would close the cursor after the connection.
            for row in self._connection.execute(query, arguments):  # noqa: UP028
                yield row

    def close(self) -> None:
        self._connection.close()


@contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        raise StoreError(
            f"cannot keep the input in a temporary file: {error}; TMPDIR names another folder"
        ) from error
