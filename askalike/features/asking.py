"""Has this been asked? The first stage's shortlist, judged as pairs."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from heapq import nlargest
from itertools import chain
from typing import Any

import numpy as np

from askalike.features.core import Core, StaleError
from askalike.features.searching import checked_question
from askalike.stages import Stages
from indexer.retrieval import Request
from ingest_plugins.embedding import EMBEDDING
from mappings import limits
from mappings.errors import InputError
from mappings.fields import Floats, Value, unit
from mappings.filters import Filter
from mappings.memberships import clauses_at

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
    nothing = np.zeros(stages.encoder.dimensions, np.int8)

    def vector(values: Mapping[str, Value]) -> Floats:
        return unit(np.asarray(values.get(EMBEDDING, nothing)))

    draft = vector(query.values)
    nearest = [
        nlargest(_COMPARED_PHRASINGS, it.documents, key=lambda it: float(vector(it.values) @ draft))
        for it in found
    ]
    documents = [*chain(*nearest)]
    pairs = [(question, it.text) for it in documents]
    known = np.array([(draft, vector(it.values)) for it in documents])
    comparisons = iter(stages.comparer.compare(pairs, known))
    likenesses = []
    for entry, own in zip((it.entry for it in found), nearest, strict=True):
        best = max((next(comparisons) for _ in own), key=lambda it: it.score)
        about = entry.id, entry.question, entry.answer, deepcopy(entry.metadata)
        likenesses.append(Likeness(*about, best.b, best.score, best.duplicate, best.reasons))
    return likenesses
