"""Search: the first stage's shortlist, rescored."""

import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial

from askalike.features.core import Core, StaleError
from askalike.results import Explanation, Hit, SearchResult
from askalike.stages import Stages
from indexer.retrieval import Request
from mappings import limits
from mappings.batches import batched
from mappings.candidates import Candidate
from mappings.errors import InputError
from mappings.filters import Filter
from mappings.memberships import clauses_at
from rescorer.contrasts import difference
from rescorer.profiles import Phrasing
from rescorer.ranker import Ranking, Verdict
from rescorer.signals import SIGNALS

_QUERY_BATCH = 256


@dataclass(frozen=True, slots=True)
class _Options:
    start: int
    end: int
    filter: Filter | None
    precision: float
    explain: bool
    sources: Collection[str] | None
    collapse: bool


class Searching(Core):
    def search(
        self,
        query: str,
        *,
        top: int = 5,
        offset: int = 0,
        filter: Filter | None = None,
        precision: float | None = None,
        explain: bool = False,
        sources: Collection[str] | None = None,
        collapse: bool = False,
    ) -> SearchResult:
        """The best entries for a question, and whether the first can be trusted.

        `precision` is the share of `answer` verdicts that should be right. `sources` limits the
        first stage to some fields, to measure them. `collapse` shows only the best hit of each
        group of duplicates.
        """
        results = self.search_many(
            [query],
            top=top,
            offset=offset,
            filter=filter,
            precision=precision,
            explain=explain,
            sources=sources,
            collapse=collapse,
        )
        return next(results)

    def search_many(
        self,
        queries: Iterable[str],
        *,
        top: int = 5,
        offset: int = 0,
        filter: Filter | None = None,
        precision: float | None = None,
        explain: bool = False,
        sources: Collection[str] | None = None,
        collapse: bool = False,
    ) -> Iterator[SearchResult]:
        """`search` for each query in turn, with the queries encoded in batches."""
        precision = self.settings.precision if precision is None else precision
        if isinstance(queries, str):
            raise InputError("search_many takes a list of queries; use search for one")
        if not 0.5 <= precision <= 1:
            raise InputError(f"the precision is {precision}; it must be from 0.5 to 1")
        if top < 0 or offset < 0:
            raise InputError(f"top is {top} and offset is {offset}; neither can be negative")
        if offset + top > limits.HITS:  # However large, it is no mistake if there are few entries.
            limits.check_limit(
                "the search", min(offset + top, self._store.count().entries), limits.HITS, "hits"
            )
        clauses_at(filter, 0)  # A wrong filter is refused now, not at the first result.
        options = _Options(offset, offset + top, filter, precision, explain, sources, collapse)
        return (
            result
            for batch in batched(map(checked_question, queries), _QUERY_BATCH)
            for result in self._with_stages(partial(self._search_batch, batch, options))
        )

    def _search_batch(
        self, texts: Sequence[str], options: _Options, stages: Stages
    ) -> list[SearchResult]:
        search = self._search_collapsed if options.collapse else self._search_one
        return [search(query, options, stages) for query in stages.queries(texts)]

    def _search_collapsed(self, query: Phrasing, options: _Options, stages: Stages) -> SearchResult:
        """Looks further down for as long as a few groups hold the top places."""
        end = options.end
        while True:
            result = self._search_one(query, replace(options, start=0, end=end), stages)
            groups = self._duplicates.groups_of(hit.id for hit in result.hits)
            best: dict[int | str, Hit] = {}
            for hit in result.hits:
                best.setdefault(groups.get(hit.id, hit.id), hit)
            if len(best) >= options.end or len(result.hits) < end or end >= limits.HITS:
                return replace(result, hits=[*best.values()][options.start : options.end])
            end = min(4 * end, limits.HITS)

    def _search_one(self, asked: Phrasing, options: _Options, stages: Stages) -> SearchResult:
        clauses = clauses_at(options.filter, stages.manifest.cluster_run)
        request = Request(asked.values, clauses, options.sources)
        query, request, shortlist = stages.first_stage(asked, request, self.settings.depth)
        if shortlist.manifest_version != stages.version:
            raise StaleError
        candidates, hits = shortlist.candidates, []
        verdict: Verdict = "none"
        if candidates:
            ranking = stages.ranker.rank(query, [stages.profile(it.indexed) for it in candidates])
            verdict = stages.ranker.verdict(ranking, options.precision)
            is_blank = not candidates[ranking.order[0]].indexed.entry.answer
            if verdict == "answer" and is_blank and stages.manifest.has_answers:
                verdict = "suggest"
            hits = [
                _rescored_hit(
                    candidates[place], query, ranking, place, stages if options.explain else None
                )
                for place in ranking.order[options.start : options.end]
            ]
        if options.end > len(candidates):
            shown = {it.indexed.record.id for it in candidates}
            deeper = stages.retriever.beyond(request, shown, options.end - len(candidates))
            hits += [
                _deep_hit(it, options.explain)
                for it in deeper[max(options.start - len(candidates), 0) :]
            ]
        return SearchResult(asked.text, verdict, hits)


def checked_question(text: str) -> str:
    if not isinstance(text, str):
        raise InputError(f"a question is text, but got {type(text).__name__}")
    if not text.strip():
        raise InputError("the question is blank")
    limits.check_limit("the question", len(text), limits.QUESTION_CHARACTERS, "characters")
    return text.encode(errors="replace").decode()  # JSON and terminals can give lone surrogates.


def _rescored_hit(
    candidate: Candidate, query: Phrasing, ranking: Ranking, place: int, explainer: Stages | None
) -> Hit:
    nearest, explanation = ranking.signals.nearest[place], None
    if nearest.text not in candidate.indexed.entry.questions:  # Another user's query: never shown.
        nearest = Phrasing(candidate.indexed.entry.question, {}, nearest.analyser)
    if explainer:
        signals = zip(SIGNALS, ranking.signals.values[place].tolist(), strict=True)
        known = {name: round(value, 4) for name, value in signals if not math.isnan(value)}
        logit = known.get("mimm relevant")
        explanation = Explanation(
            sources=candidate.sources,
            mimm=None if logit is None else round(1 / (1 + math.exp(-logit)), 4),
            aligned=explainer.matcher.alignment(query.analysis, nearest.analysis),
            contrasts=[it.reason for it in difference(query.traits, nearest.traits).contrasts],
            signals=known,
        )
    return _hit(candidate, round(ranking.scores[place], 6), nearest.text, explanation)


def _deep_hit(candidate: Candidate, explain: bool) -> Hit:
    explanation = Explanation(candidate.sources, None, [], [], {}) if explain else None
    return _hit(candidate, 0.0, candidate.indexed.entry.question, explanation)


def _hit(candidate: Candidate, score: float, phrasing: str, explanation: Explanation | None) -> Hit:
    entry = candidate.indexed.entry
    metadata = deepcopy(entry.metadata)  # The entry is cached, and the caller may change the hit.
    return Hit(
        entry.id, entry.question, entry.answer, score, metadata, phrasing, entry.body, explanation
    )
