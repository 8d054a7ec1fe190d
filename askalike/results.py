"""What a search returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal


@dataclass(frozen=True, slots=True)
class Explanation:
    sources: Mapping[str, int]
    """Each first-stage source that found the entry, with its rank there."""
    mimm: float | None
    """MIMM's own probability. None past the rescoring depth, or across languages."""
    aligned: Sequence[tuple[str, str]]
    """Words of the query, each with the word of the phrasing that MIMM matched it to."""
    contrasts: Sequence[str]
    signals: Mapping[str, float]
    """All that the ranker weighed."""


@dataclass(frozen=True, slots=True)
class Hit:
    id: str
    question: str
    """The entry's first phrasing."""
    answer: str
    score: float
    """The probability that this entry answers the query; 0 past the rescoring depth."""
    metadata: Mapping[str, Any]
    phrasing: str
    """The phrasing most like the query."""
    body: str = ""
    explanation: Explanation | None = None


@dataclass(frozen=True, slots=True)
class SearchResult:
    query: str
    verdict: Literal["answer", "suggest", "none"]
    """Of the best hit of all, whichever page this is."""
    hits: Sequence[Hit]
