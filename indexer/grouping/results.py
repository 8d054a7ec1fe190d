"""What duplicate detection, clustering and the search for gaps return."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from mappings import limits

Element = TypeVar("Element")


@dataclass(frozen=True, slots=True)
class Page(Generic[Element]):
    """Part of what the last run found, less whatever has been edited or deleted since."""

    items: Sequence[Element]
    total: int
    """How many the run found."""
    next: int | None
    """The offset of the following page, if there is one."""
    made: float | None
    """When the run ended, in seconds since 1970; None if there has been none."""


@dataclass(frozen=True, slots=True)
class Member:
    id: str
    question: str
    answer: str = ""
    body: str = ""


@dataclass(frozen=True, slots=True)
class DuplicateGroup:
    group: int
    """Stays with the group between runs, and is never given to another."""
    ids: Sequence[str]
    """The canonical entry first."""
    questions: Sequence[str]
    """For each of `ids`."""


@dataclass(frozen=True, slots=True)
class DuplicatePair:
    a: Member
    b: Member
    score: float
    """The probability that the two ask the same thing."""
    reasons: Sequence[str] = ()
    """How their questions differ."""


@dataclass(frozen=True, slots=True)
class Cluster:
    cluster: int
    """Stays with the cluster between runs, and is never given to another."""
    size: int
    terms: Sequence[str]
    representatives: Sequence[Member]
    ids: Sequence[str] = ()
    """The most central first. Left out where clusters are read by the page."""


@dataclass(frozen=True, slots=True)
class Nearest:
    id: str
    question: str
    score: float
    """The probability that it answers the gap's question."""


@dataclass(frozen=True, slots=True)
class Gap:
    gap: str
    """Names it until the next run."""
    count: int
    """How often it was asked, in any wording."""
    question: str
    """The most typical wording."""
    examples: Sequence[str]
    """The most typical first."""
    nearest: Nearest | None


def every(read: Callable[..., Page[Element]], *arguments: object) -> Iterator[Element]:
    """The items of all the pages of a method that takes `offset` and `limit`."""
    offset: int | None = 0
    while offset is not None:
        page = read(*arguments, offset=offset, limit=limits.HITS)
        yield from page.items
        offset = page.next
