"""Has this been asked? The first stage's shortlist, judged as pairs."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from typing import Any

from askalike.features.core import Core, StaleError
from askalike.features.searching import checked_question
from askalike.stages import Stages
from indexer.retrieval import Request
from mappings import limits
from mappings.errors import InputError
from mappings.fields import Value
from mappings.filters import Filter
from mappings.memberships import clauses_at
from mappings.store import Indexed

_COMPARED_PHRASINGS = 3  # Of an entry: those nearest to the question.


@dataclass(frozen=True, slots=True)
class Likeness:
    id: str
    question: str
    """The entry's first phrasing."""
    answer: str
    metadata: Mapping[str, Any]
    phrasing: str
    """The phrasing most like the draft."""
    score: float
    """The probability that the two ask the same thing."""
    duplicate: bool
    reasons: Sequence[str]


@dataclass(frozen=True, slots=True)
class Asked:
    question: str
    duplicate: bool
    """Whether any entry asks the same thing."""
    hits: Sequence[Likeness]


class Asking(Core):
    def asked(
        self,
        question: str,
        *,
        top: int = 5,
        filter: Filter | None = None,
        exclude: str | None = None,
    ) -> Asked:
        """The entries most likely to ask what a draft question does, but for the one excluded."""
        if not 0 <= top <= limits.HITS:
            raise InputError(f"top is {top}; it must be from 0 to {limits.HITS:,}")
        depth = max(top, self.settings.depth) + (exclude is not None)
        found = self._with_stages(partial(_alike, checked_question(question), filter, depth))
        hits = sorted((it for it in found if it.id != exclude), key=lambda it: -it.score)
        return Asked(question, any(it.duplicate for it in hits), hits[:top])


def _alike(question: str, filter: Filter | None, depth: int, stages: Stages) -> list[Likeness]:
    (query,) = stages.queries([question])
    request = Request(query.values, clauses_at(filter, stages.manifest.cluster_run))
    shortlist = stages.retriever.shortlist(request, depth)
    if shortlist.manifest_version != stages.version:
        raise StaleError
    found = [candidate.indexed for candidate in shortlist.candidates]
    phrasings = [_nearest(it, query.values.get("embedding")) for it in found]
    pairs = [(question, text) for texts in phrasings for text in texts]
    comparisons = iter(stages.comparer.compare(pairs))
    likenesses = []
    for entry, texts in zip((it.entry for it in found), phrasings, strict=True):
        best = max((next(comparisons) for _ in texts), key=lambda it: it.score)
        about = entry.id, entry.question, entry.answer, deepcopy(entry.metadata)
        likenesses.append(Likeness(*about, best.b, best.score, best.duplicate, best.reasons))
    return likenesses


def _nearest(indexed: Indexed, vector: Value | None) -> list[str]:
    def cosine(own: Any) -> float:
        return 0.0 if own is None or vector is None else float(own @ vector)

    documents = sorted(indexed.documents, key=lambda it: -cosine(it.values.get("embedding")))
    return [document.text for document in documents[:_COMPARED_PHRASINGS]]
