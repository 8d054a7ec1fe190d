"""An evaluation's figures in words, for the terminal and the report alike."""

from dataclasses import dataclass

from askalike.evaluation.measures import Cut
from askalike.evaluation.pairs import PairEvaluation
from askalike.evaluation.searches import SearchEvaluation

Evaluation = SearchEvaluation | PairEvaluation

_FEWEST_CASES = {0.99: 100, 0.95: 20, 0.9: 10, 0.8: 5}  # By precision: room for one mistake.


@dataclass(frozen=True, slots=True)
class Figure:
    name: str
    value: str
    meaning: str


def percent(share: float | None) -> str:
    return "n/a" if share is None else f"{share:.1%}"


def headline(it: Evaluation) -> str:
    if isinstance(it, PairEvaluation):
        return f"{it.pairs:,} labelled pairs, {it.duplicates:,} of them duplicates"
    if it.cross_validated:
        return f"{it.queries:,} of the collection's own phrasings, each held out as a query"
    return f"{it.queries:,} labelled queries, {it.out_of_scope:,} of them out of scope"


def figures_of(it: Evaluation) -> list[Figure]:
    calibration = Figure(
        "Calibration error",
        f"{it.calibration_error:.3f}",
        "the mean gap between a score and how often it holds",
    )
    own = _of_pairs(it) if isinstance(it, PairEvaluation) else _of_searches(it)
    return [*own, calibration]


def widest_cuts(it: Evaluation) -> dict[float, Cut]:
    """For some usual precisions, the lowest threshold that reaches each on enough cases to tell."""
    cases = it.pairs if isinstance(it, PairEvaluation) else it.queries
    return {
        wanted: cut
        for wanted, fewest in _FEWEST_CASES.items()
        for cut in it.curve
        if cut.precision >= wanted and round(cut.share * cases) >= fewest
    }


def _of_searches(it: SearchEvaluation) -> list[Figure]:
    margin = f"±{100 * it.margin:.1f}"
    figures = [
        Figure("Accuracy", percent(it.accuracy), f"the first hit is right ({margin})"),
        Figure("MRR", f"{it.mrr:.3f}", "the mean of 1 / the right entry's rank"),
        Figure(
            "First-stage recall", percent(it.recall), f"the right entry is in the top {it.depth}"
        ),
        Figure("Answered", percent(it.answered), 'queries with the verdict "answer"'),
        Figure(
            "Precision",
            percent(it.precision),
            f"those answers are right ({it.asked_precision:.0%} was asked for)",
        ),
    ]
    if it.out_of_scope:
        meaning = "queries with no right entry that were answered"
        figures.append(Figure("Out of scope", percent(it.out_of_scope_answered), meaning))
    return figures


def _of_pairs(it: PairEvaluation) -> list[Figure]:
    majority = max(it.duplicates, it.pairs - it.duplicates) / it.pairs
    against = f"±{100 * it.margin:.1f}; always giving the commoner label has {percent(majority)}"
    return [
        Figure("Accuracy", percent(it.accuracy), against),
        Figure("Precision", percent(it.precision), "pairs called duplicates are so"),
        Figure("Recall", percent(it.recall), "duplicates are found"),
        Figure("F1", percent(it.f1), "the harmonic mean of those two"),
        Figure("AUC", percent(it.auc), "a duplicate scores above a pair that is none"),
        Figure("Average precision", percent(it.average_precision), "over every threshold"),
    ]
