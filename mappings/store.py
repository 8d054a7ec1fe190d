"""The interface of a store, which keeps one collection. One contract suite tests every store.

A store keeps three things:

- **items**: versioned bytes under a key (the manifest, models, leases, people's decisions);
- **records**: the authoritative entries and their tombstones;
- **documents**: the searchable phrasings, in named generations.

Making a store touches nothing. Reading a collection that was never written gives empty results
and creates nothing. Every method is safe across threads and processes.
"""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from mappings.entries import Entry, Record
from mappings.errors import InputError
from mappings.fields import Document, Field, Terms, Vector
from mappings.filters import Clause

MANIFEST_KEY = "manifest"

_COLLECTION_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,63}")


@dataclass(frozen=True, slots=True)
class Item:
    key: str
    value: bytes
    version: str
    """Opaque, and different after every write."""


@dataclass(frozen=True, slots=True)
class Change:
    """A new record for an entry, with its documents."""

    record: Record
    replaces: int | None
    """The revision that the store must hold now, or None for no record at all."""
    documents: Mapping[str, Sequence[Document]]
    """By generation. A tombstone names the generations too, each with no documents."""


@dataclass(frozen=True, slots=True)
class Rejection:
    """A change that was not made."""

    entry_id: str
    reason: str
    conflict: bool
    """True if another writer got there first, so that reading again and retrying may work."""


@dataclass(frozen=True, slots=True, eq=False)
class Probe:
    """Asks for the documents nearest to a value, in the way that the field's `Kind` says."""

    field: Field
    value: Vector | Terms


class Match(NamedTuple):  # A search hashes hundreds, and tuples hash quickly.
    """A revision of an entry that has documents. It may be stale."""

    entry_id: str
    revision: int
    phrasings: int

    @classmethod
    def of(cls, record: Record) -> "Match":
        return cls(record.id, record.revision, len(record.entry.questions) if record.entry else 0)


@dataclass(frozen=True, slots=True)
class Retrieved:
    rankings: Sequence[Sequence[Match]]
    """One for each probe: distinct matches, ordered by their best document."""
    manifest_version: str | None
    """Comes along so that a search learns of a switch without a round trip of its own."""


@dataclass(frozen=True, slots=True)
class Indexed:
    """A live record with all its documents in one generation, by position."""

    record: Record
    documents: Sequence[Document]

    @property
    def entry(self) -> Entry:
        assert self.record.entry is not None
        return self.record.entry


@dataclass(frozen=True, slots=True)
class Counts:
    """Of live records."""

    entries: int
    phrasings: int


class Store(Protocol):
    @property
    def location(self) -> str:
        """The folder or address, without credentials."""

    def describe(self) -> str:
        """The kind of store and its vector search, for `status`."""

    def collections(self) -> list[str]:
        """The names of all collections at this location, sorted."""

    def read_item(self, key: str) -> Item | None: ...

    def write_item(self, key: str, value: bytes, *, replaces: str | None) -> str:
        """Write up to 50 MB durably, and return the new version.

        Raises `ConflictError` unless the stored version is `replaces` (None: no such item).
        """

    def delete_item(self, key: str, *, version: str | None = None) -> None:
        """Delete an item if it exists and, where one is given, still has this version."""

    def item_keys(self, prefix: str) -> list[str]:
        """Sorted."""

    def scan_items(self, prefix: str) -> Iterator[Item]:
        """In key order."""

    def read_records(self, ids: Collection[str]) -> dict[str, Record]:
        """The latest records of those ids that have one, tombstones included."""

    def scan_records(self, *, source: str | None = None, after: str = "") -> Iterator[Record]:
        """Stream records with ids above `after`, in UTF-8 order of id, tombstones included.

        Sees every change that was committed before the call. The caller may write meanwhile.
        """

    def count(self) -> Counts: ...

    def commit(self, changes: Sequence[Change], *, wait: bool) -> list[Rejection]:
        """Make changes to distinct entries durably; each succeeds or is rejected alone.

        Whenever the process dies, a live record has all its documents. Documents of the replaced
        revision are removed. With `wait`, the next retrieval finds the changes; without, the
        first one after `refresh` does. Documents for a generation that is gone are ignored.
        """

    def refresh(self) -> None:
        """Make everything written so far retrievable, and ready to be retrieved quickly."""

    def generations(self) -> list[str]:
        """Sorted."""

    def create_generation(
        self, generation: str, fields: Sequence[Field], sample: Sequence[Document], size: int
    ) -> None:
        """Make an empty generation, unless it exists. Its name is lower-case letters and digits.

        `sample`, which may be empty, is typical of the roughly `size` documents to come: a store
        may fit its vector search to it.
        """

    def activate_generation(self, generation: str) -> None:
        """Point whatever outside readers use, such as an alias, at this generation."""

    def drop_generation(self, generation: str) -> None: ...

    def write_documents(self, generation: str, documents: Sequence[Document]) -> None:
        """Add all documents of some revisions, leaving records alone. Safe to repeat."""

    def delete_documents(self, generation: str, matches: Sequence[Match]) -> None: ...

    def replace_facets(self, generation: str, facets: Mapping[Match, Terms]) -> None:
        """Change nothing else in those revisions' documents, and pass over any that are gone.

        Filters go by the new facets from the next `refresh`.
        """

    def scan_documents(self, generation: str, fields: Collection[str]) -> Iterator[Document]:
        """Stream every document, stale ones too, with the values of the named fields only.

        In UTF-8 order of entry id, then by revision and position. Sees what `scan_records` does.
        """

    def retrieve(
        self, generation: str, probes: Sequence[Probe | None], clauses: Sequence[Clause], limit: int
    ) -> Retrieved:
        """Up to `limit` matches for each probe, among documents that satisfy every clause.

        A probe of None matches every document, in an order that does not change between calls.
        Raises `NotFoundError` if the generation is gone.
        """

    def resolve(
        self, generation: str, matches: Sequence[Match], *, held: Collection[Match] = ()
    ) -> dict[Match, Indexed | None]:
        """Load the matches that are current and have all their documents; leave out the rest.

        Those in `held` are only checked, and map to None: the caller has their content.
        """

    def destroy(self) -> None:
        """Remove the collection."""

    def close(self) -> None: ...


def check_collection_name(name: str) -> None:
    """Names become file and index names, so they are plain on every store alike."""
    if not _COLLECTION_NAME.fullmatch(name):
        raise InputError(
            f"{name!r} cannot name a collection: use up to 64 lower-case letters, digits, "
            "'-' and '_', starting with a letter or digit"
        )
