"""The first stage: every field retrieves, and their rankings are fused."""

import threading
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from cachetools import LRUCache

from mappings import limits
from mappings.candidates import Candidate
from mappings.errors import InputError
from mappings.fields import Field, Kind, Value
from mappings.filters import Clause
from mappings.manifest import Generation
from mappings.store import Indexed, Match, Probe, Store

CACHED_PHRASINGS = 20_000

# Reciprocal rank fusion. Of a few weightings tried, these gave the best recall@10 in training.
_RANK_OFFSET = 4
_WEIGHTS = {"embedding": 1.0, "context_embedding": 0.8, "tokens": 0.5, "context_tokens": 0.6}
_OTHER_WEIGHT = 0.1
_SPARE = 5  # Beyond the depth, to stand in for stale documents and to let the fields agree.

Ranked = dict[Match, dict[str, int]]
"""Best first, each with its rank in every field that found it."""


@dataclass(frozen=True, slots=True, eq=False)
class Request:
    values: Mapping[str, Value]
    clauses: Sequence[Clause] = ()
    sources: Collection[str] | None = None
    """The fields to search; None for all."""


@dataclass(frozen=True, slots=True)
class Shortlist:
    candidates: Sequence[Candidate]
    manifest_version: str | None


class Retriever:
    """For one generation. Keeps the entries that it has loaded, and only checks their revisions."""

    def __init__(self, store: Store, generation: Generation) -> None:
        self._store, self._generation = store, generation
        self._held: LRUCache[Match, Indexed] = LRUCache(CACHED_PHRASINGS, _weight)
        self._holding = threading.Lock()

    def shortlist(self, request: Request, depth: int) -> Shortlist:
        """The best distinct entries, in two round trips."""
        ranked, version = self._rank(request, depth + _SPARE, pad=False)
        return Shortlist(self._load(ranked, depth), version)

    def beyond(self, request: Request, shown: Collection[str], count: int) -> list[Candidate]:
        """The entries after a shortlist, in an order that does not depend on how many are asked."""
        ranked, _ = self._rank(request, limits.HITS, pad=True)
        return self._load(
            {it: ranks for it, ranks in ranked.items() if it.entry_id not in shown}, count
        )

    def _rank(self, request: Request, limit: int, *, pad: bool) -> tuple[Ranked, str | None]:
        probes = [
            Probe(field, value)
            for field in self._sources(request.sources)
            if (value := request.values.get(field.probed_with or field.name)) is not None
            and not isinstance(value, bytes)
        ]
        padding = [None] if pad or not probes else []
        found = self._store.retrieve(
            self._generation.name, [*probes, *padding], request.clauses, limit
        )
        scores: dict[Match, float] = defaultdict(float)
        ranks: Ranked = defaultdict(dict)
        for probe, ranking in zip(probes, found.rankings, strict=False):
            name = probe.field.name
            weight = _WEIGHTS.get(name, _OTHER_WEIGHT)
            for rank, match in enumerate(ranking, 1):
                scores[match] += weight / (_RANK_OFFSET + rank)
                ranks[match][name] = rank
        order = sorted(scores, key=scores.__getitem__, reverse=True)
        rest = found.rankings[-1] if pad else ()
        return {match: ranks[match] for match in (*order, *rest)}, found.manifest_version

    def _sources(self, names: Collection[str] | None) -> list[Field]:
        fields = {it.name: it for it in self._generation.fields if it.kind is not Kind.BYTES}
        if unknown := set(names or ()) - set(fields):
            raise InputError(
                f"{min(unknown)!r} is not a source; the sources are {', '.join(fields)}"
            )
        return [field for name, field in fields.items() if names is None or name in names]

    def _load(self, ranked: Ranked, count: int) -> list[Candidate]:
        candidates: list[Candidate] = []
        waiting = list(ranked)
        while waiting and (lacking := count - len(candidates)):
            matches, waiting = waiting[:lacking], waiting[lacking:]
            with self._holding:
                held = {match: it for match in matches if (it := self._held.get(match))}
            resolved = self._store.resolve(self._generation.name, matches, held=held)
            with self._holding:
                self._held.update({match: it for match, it in resolved.items() if it})
            candidates += [
                Candidate(resolved[match] or held[match], ranked[match])
                for match in matches
                if match in resolved
            ]
        # An entry that was rewritten between two of those loads could stand twice.
        return list({it.indexed.record.id: it for it in candidates}.values())


def _weight(indexed: Indexed) -> int:
    """In phrasings, or their like in memory."""
    return len(indexed.documents) + len(indexed.entry.context) // 500
