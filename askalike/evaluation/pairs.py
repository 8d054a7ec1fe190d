"""The evaluation of compare."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from askalike.evaluation.measures import (
    LISTED,
    Bin,
    Cut,
    bins_of,
    calibration_error,
    cuts_of,
    margin_of,
    share,
)
from rescorer.comparer import Comparison


@dataclass(frozen=True, slots=True)
class PairEvaluation:
    """Shares are from 0 to 1, and None where there is nothing to take a share of."""

    pairs: int
    duplicates: int
    """By the labels."""
    accuracy: float
    margin: float
    """Of the accuracy, at 95% confidence."""
    precision: float | None
    recall: float | None
    f1: float | None
    auc: float | None
    average_precision: float | None
    calibration_error: float
    curve: Sequence[Cut]
    calibration: Sequence[Bin]
    mistakes: Sequence[Comparison]
    """Those that compare was surest of."""

    @classmethod
    def of(cls, comparisons: Sequence[Comparison], labels: Sequence[bool]) -> Self:
        from sklearn.metrics import average_precision_score, f1_score, roc_auc_score

        judged = list(zip(comparisons, labels, strict=True))
        scores, said = [it.score for it in comparisons], [it.duplicate for it in comparisons]
        wrong = [it for it, label in judged if it.duplicate != label]
        accuracy, bins = 1 - len(wrong) / len(labels), bins_of(scores, labels)
        has_both = len(set(labels)) == 2
        return cls(
            pairs=len(labels),
            duplicates=sum(labels),
            accuracy=accuracy,
            margin=margin_of(accuracy, len(labels)),
            precision=share([label for it, label in judged if it.duplicate]),
            recall=share([it.duplicate for it, label in judged if label]),
            f1=float(f1_score(labels, said)) if any(labels) else None,
            auc=float(roc_auc_score(labels, scores)) if has_both else None,
            average_precision=float(average_precision_score(labels, scores)) if has_both else None,
            calibration_error=calibration_error(bins),
            curve=cuts_of(scores, labels),
            calibration=bins,
            mistakes=sorted(wrong, key=lambda it: -abs(it.score - 0.5))[:LISTED],
        )
