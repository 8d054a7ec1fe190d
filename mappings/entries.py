"""Entries, from the row in a user's file to the record that a store keeps."""

import hashlib
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import orjson

from mappings import limits
from mappings.errors import InputError, LimitError

Metadata = Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class Entry:
    """One FAQ entry or forum post."""

    id: str
    questions: tuple[str, ...]
    answer: str = ""
    body: str = ""
    metadata: Metadata = field(default_factory=dict)

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        parts = stored["answer"], stored["body"], stored["metadata"]
        return cls(stored["id"], tuple(stored["questions"]), *parts)

    @property
    def question(self) -> str:
        """The first phrasing, which stands for the entry."""
        return self.questions[0]

    @property
    def context(self) -> str:
        """What says more about the question than its phrasings do."""
        return self.body or self.answer

    def check(self) -> None:
        """Raise `InputError` unless every store can hold this entry."""
        if not self.id.strip():
            raise InputError("the id is blank")
        if not self.questions or not all(question.strip() for question in self.questions):
            raise InputError("the question is blank")
        limits.check_limit("the entry", len(self.questions), limits.PHRASINGS, "phrasings")
        longest = max(map(len, self.questions))
        limits.check_limit("the question", longest, limits.QUESTION_CHARACTERS, "characters")
        limits.check_limit("the answer", len(self.answer), limits.TEXT_CHARACTERS, "characters")
        limits.check_limit("the body", len(self.body), limits.TEXT_CHARACTERS, "characters")
        _check_depth(self.metadata, limits.METADATA_DEPTH)
        try:
            orjson.dumps(self)
        except TypeError as error:
            raise InputError(f"the entry cannot be stored as JSON: {error}") from error
        limits.check_limit("the id", len(self.id.encode()), limits.ID_BYTES, "bytes")
        size = len(orjson.dumps(self.metadata))
        limits.check_limit("the metadata", size, limits.METADATA_BYTES, "bytes")

    def digest(self) -> str:
        """Equal for entries of equal content, whatever their ids."""
        return digest_of(self.questions, self.answer, self.body, self.metadata)


@dataclass(frozen=True, slots=True)
class Row:
    """What one row of input says. Rows that share an id are phrasings of one entry."""

    place: str
    """Where the row stands, as a message would say it: `faq.csv, line 7`."""
    questions: tuple[str, ...]
    id: str | None = None
    answer: str = ""
    body: str = ""
    metadata: Metadata = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Skipped:
    """A row that was left out, and why."""

    place: str
    reason: str

    def __str__(self) -> str:
        return f"{self.place}: {self.reason}"


@dataclass(frozen=True, slots=True)
class Imported:
    """An entry as its source last gave it, in digests: enough to know the row again."""

    content: str
    question: str
    answer: str

    @classmethod
    def of(cls, entry: Entry) -> Self:
        answer = digest_of(entry.answer) if entry.answer else ""
        return cls(entry.digest(), digest_of(entry.question), answer)


@dataclass(frozen=True, slots=True)
class Record:
    """The authoritative copy of an entry, or its tombstone."""

    id: str
    revision: int
    entry: Entry | None
    """None once the entry is deleted."""
    source: str | None = None
    imported: Imported | None = None

    def to_json(self) -> bytes:
        return orjson.dumps(self)

    @classmethod
    def from_json(cls, data: bytes | str) -> Self:
        stored = orjson.loads(data)
        entry, imported = stored["entry"], stored["imported"]
        return cls(
            stored["id"],
            stored["revision"],
            entry and Entry.from_json(entry),
            stored["source"],
            imported and Imported(**imported),
        )


def next_revision(previous: Record | None) -> int:
    """A revision above the previous one.

    It follows the clock so that two writers racing on one entry pick different numbers, and the
    loser's documents can never pass for the winner's.
    """
    return max(previous.revision + 1 if previous else 0, time.time_ns())


def digest_of(*parts: object) -> str:
    """A short, stable digest of JSON values."""
    return digest_of_bytes(orjson.dumps(parts, option=orjson.OPT_SORT_KEYS))


def digest_of_bytes(data: bytes) -> str:
    return hashlib.blake2b(data, digest_size=10).hexdigest()


def _check_depth(value: object, remaining: int) -> None:
    if not isinstance(value, Mapping | list | tuple):
        return
    if remaining == 0:
        raise LimitError(f"the metadata nests deeper than {limits.METADATA_DEPTH} levels")
    for child in value.values() if isinstance(value, Mapping) else value:
        _check_depth(child, remaining - 1)
