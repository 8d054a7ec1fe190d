"""The stored results of runs: lists in pages, under a head that makes them visible all at once.

A page is named by its content, so a run writes only the pages that the last one lacked.
"""

import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, TypeVar

import orjson

from indexer.decisions import put_item
from indexer.grouping.results import Member, Page
from mappings import limits
from mappings.batches import batched
from mappings.entries import Entry, digest_of_bytes
from mappings.errors import BusyError, InputError
from mappings.store import Store

Row = Any
"""Any JSON value."""
Shown = TypeVar("Shown")

LATEST = "latest"

_PAGE_ROWS = 2_000


@dataclass(frozen=True, slots=True)
class Run:
    made: float
    facts: Mapping[str, Any]
    sizes: Mapping[str, int]
    """By list."""
    pages: Mapping[str, Sequence[str]]


class Runs:
    """Of one kind of work. Only the holder of that work's lease may write or sweep."""

    def __init__(self, store: Store, kind: str) -> None:
        self._store = store
        self._heads, self._pages = f"run/{kind}/head/", f"run/{kind}/page/"

    def find(self, name: str = LATEST) -> Run | None:
        item = self._store.read_item(self._heads + name)
        return Run(**orjson.loads(item.value)) if item else None

    def rows(self, run: Run, name: str, start: int = 0) -> Iterator[Row]:
        first, skipped = divmod(start, _PAGE_ROWS)
        rows = (row for key in run.pages[name][first:] for row in self._read(key))
        return islice(rows, skipped, None)

    def write(
        self, facts: Mapping[str, Any], lists: Mapping[str, Sequence[Row]], name: str = LATEST
    ) -> Run:
        stored = set(self._store.item_keys(self._pages))

        def write_page(rows: Sequence[Row]) -> str:
            key = digest_of_bytes(data := orjson.dumps(rows))
            if self._pages + key not in stored:
                put_item(self._store, self._pages + key, data)
            return key

        pages = {
            key: [write_page(rows[at : at + _PAGE_ROWS]) for at in range(0, len(rows), _PAGE_ROWS)]
            for key, rows in lists.items()
        }
        run = Run(time.time(), facts, {key: len(rows) for key, rows in lists.items()}, pages)
        put_item(self._store, self._heads + name, orjson.dumps(run))
        return run

    def sweep(self, *kept: Run | None, name: str = LATEST) -> None:
        """Keep one head, and these runs' pages: the last run's may still be being read."""
        pages = {key for run in filter(None, kept) for each in run.pages.values() for key in each}
        wanted = {self._heads + name, *(self._pages + key for key in pages)}
        for key in (*self._store.item_keys(self._heads), *self._store.item_keys(self._pages)):
            if key not in wanted:
                self._store.delete_item(key)

    def _read(self, key: str) -> list[Row]:
        if item := self._store.read_item(self._pages + key):
            return list(orjson.loads(item.value))
        raise BusyError("those results were replaced while they were being read; try again")


def paged(
    rows: Iterable[Row],
    show: Callable[[Sequence[Row]], Sequence[Shown | None]],
    run: Run,
    total: int,
    offset: int,
    limit: int,
) -> Page[Shown]:
    """From rows that begin at `offset`. Those that `show` turns into None are passed over."""
    items: list[Shown] = []
    for batch in batched(islice(rows, max(total - offset, 0)), limit):
        for item in show(batch):
            offset += 1
            if item is not None:
                items.append(item)
            if len(items) == limit:
                return Page(items, total, offset if offset < total else None, run.made)
    return Page(items, total, None, run.made)


def unchanged_entries(
    store: Store, keys: Collection[tuple[str, int]]
) -> dict[tuple[str, int], Entry]:
    """By id and revision, those that have been neither edited nor deleted since a run saw them."""
    records = store.read_records({id for id, _ in keys}).values()
    return {key: it.entry for it in records if it.entry and (key := (it.id, it.revision)) in keys}


def member_of(entry: Entry) -> Member:
    return Member(entry.id, entry.question, entry.answer, entry.body)


def check_page(offset: int, limit: int) -> None:
    if offset < 0 or limit < 1:
        raise InputError(f"offset is {offset} and limit is {limit}; they start at 0 and at 1")
    limits.check_limit("the page", limit, limits.HITS, "items")
