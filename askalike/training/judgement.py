"""Is a newly trained model better than the one in use?"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, stdev
from typing import Literal, Self

from askalike.evaluation.measures import Outcome

FEWEST_HELD_OUT = 20

Use = Literal["search", "compare"]


@dataclass(frozen=True, slots=True)
class Scores:
    accuracy: float
    loss: float
    """The mean of -ln p, where p was given to the truth. It also falls as scores get truer."""

    @classmethod
    def of(cls, outcomes: Sequence[Outcome]) -> Self:
        return cls(fmean(it.is_right for it in outcomes), fmean(it.loss for it in outcomes))


@dataclass(frozen=True, slots=True)
class TrainingReport:
    use: Use
    examples: int
    """The pairs that MIMM trained on."""
    held_out: int
    """The queries or pairs that judged it."""
    before: Scores
    after: Scores
    kept: bool

    @classmethod
    def of(
        cls, use: Use, examples: int, before: Sequence[Outcome], after: Sequence[Outcome]
    ) -> Self:
        scores = Scores.of(before), Scores.of(after)
        return cls(use, examples, len(before), *scores, is_better(before, after))


def is_better(before: Sequence[Outcome], after: Sequence[Outcome]) -> bool:
    """No less accurate, with a loss that is lower by over its standard error."""
    gains = [one.loss - other.loss for one, other in zip(before, after, strict=True)]
    is_clear = fmean(gains) > stdev(gains) / math.sqrt(len(gains))
    return is_clear and Scores.of(after).accuracy >= Scores.of(before).accuracy
