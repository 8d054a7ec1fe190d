"""The evaluation of search."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from askalike.evaluation.labelled import Case
from askalike.evaluation.measures import (
    LISTED,
    Bin,
    Cut,
    Outcome,
    bins_of,
    calibration_error,
    cuts_of,
    margin_of,
    share,
)
from askalike.results import Hit, SearchResult

_EXAMPLES = 3


@dataclass(frozen=True, slots=True)
class Named:
    id: str
    question: str


@dataclass(frozen=True, slots=True)
class Attempt:
    """One query, and what search made of it."""

    query: str
    expected: Named | None
    """None if the query is out of scope."""
    found: Named | None
    score: float
    verdict: str
    rank: int | None
    """Of the expected entry, from 1; None if it was not among those rescored."""
    expected_score: float
    is_phrasing: bool
    """The collection holds this very query."""

    @classmethod
    def of(cls, case: Case, result: SearchResult) -> Self:
        """An entry with the expected entry's answer is just as right."""

        def is_right(hit: Hit) -> bool:
            return any(hit.id == it.id or hit.answer == it.answer != "" for it in case.expected)

        hits = result.hits
        rank = next((rank for rank, hit in enumerate(hits, 1) if is_right(hit)), None)
        return cls(
            query=case.query,
            expected=next((Named(it.id, it.question) for it in case.expected), None),
            found=Named(hits[0].id, hits[0].question) if hits else None,
            score=hits[0].score if hits else 0.0,
            verdict=result.verdict,
            rank=rank,
            expected_score=hits[rank - 1].score if rank else 0.0,
            is_phrasing=any(case.query in it.questions for it in case.expected),
        )

    @property
    def outcome(self) -> Outcome:
        return Outcome(self.rank == 1, self.expected_score)


@dataclass(frozen=True, slots=True)
class Tally:
    """The queries that got one verdict, by their first hit."""

    right: int
    wrong: int
    out_of_scope: int


@dataclass(frozen=True, slots=True)
class Confusion:
    expected: Named
    found: Named
    count: int
    examples: Sequence[str]


@dataclass(frozen=True, slots=True)
class SearchEvaluation:
    """Shares are from 0 to 1, and None where there is nothing to take a share of."""

    queries: int
    out_of_scope: int
    cross_validated: bool
    depth: int
    asked_precision: float
    accuracy: float
    """Of queries in scope, those whose first hit is right."""
    margin: float
    """Of the accuracy, at 95% confidence."""
    mrr: float
    recall: float
    """Of queries in scope, those whose entry the first stage passed on to be rescored."""
    answered: float
    """Of all queries, those with the verdict `answer`."""
    precision: float | None
    """Of those, the ones that are right."""
    out_of_scope_answered: float | None
    calibration_error: float
    verdicts: Mapping[str, Tally]
    curve: Sequence[Cut]
    calibration: Sequence[Bin]
    confusions: Sequence[Confusion]
    mistakes: Sequence[Attempt]
    """The wrong first hits with the highest scores."""

    @classmethod
    def of(
        cls, attempts: Sequence[Attempt], depth: int, precision: float, *, cross_validated: bool
    ) -> Self:
        """At least one attempt must be in scope."""
        ranks = [it.rank for it in attempts if it.expected]
        answers = [it for it in attempts if it.verdict == "answer"]
        scores, right = [it.score for it in attempts], [it.rank == 1 for it in attempts]
        accuracy, bins = ranks.count(1) / len(ranks), bins_of(scores, right)
        wrong = [it for it in attempts if it.found and it.rank != 1]
        return cls(
            queries=len(attempts),
            out_of_scope=len(attempts) - len(ranks),
            cross_validated=cross_validated,
            depth=depth,
            asked_precision=precision,
            accuracy=accuracy,
            margin=margin_of(accuracy, len(ranks)),
            mrr=sum(1 / rank for rank in ranks if rank) / len(ranks),
            recall=sum(map(bool, ranks)) / len(ranks),
            answered=len(answers) / len(attempts),
            precision=share([it.rank == 1 for it in answers]),
            out_of_scope_answered=share(
                [it.verdict == "answer" for it in attempts if not it.expected]
            ),
            calibration_error=calibration_error(bins),
            verdicts={name: _tally(attempts, name) for name in ("answer", "suggest", "none")},
            curve=cuts_of(scores, right),
            calibration=bins,
            confusions=_confusions(wrong),
            mistakes=sorted(wrong, key=lambda it: -it.score)[:LISTED],
        )


def _tally(attempts: Sequence[Attempt], verdict: str) -> Tally:
    counts = Counter(it.expected and it.rank == 1 for it in attempts if it.verdict == verdict)
    return Tally(counts[True], counts[False], counts[None])


def _confusions(wrong: Sequence[Attempt]) -> list[Confusion]:
    queries = defaultdict(list)
    for attempt in wrong:
        if attempt.expected and attempt.found:
            queries[attempt.expected, attempt.found].append(attempt.query)
    commonest = sorted(queries.items(), key=lambda it: -len(it[1]))[:LISTED]
    return [Confusion(*entries, len(texts), texts[:_EXAMPLES]) for entries, texts in commonest]
