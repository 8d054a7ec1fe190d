"""What the evaluations of searches and of pairs both measure."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

LISTED = 20
"""How many confusions and mistakes an evaluation keeps."""

_CURVE_POINTS = 200
_BINS = 10
_LEAST_CHANCE = 1e-3  # So that one wrong label cannot outweigh a thousand right ones.


@dataclass(frozen=True, slots=True)
class Cut:
    """What comes of accepting every score from a threshold up."""

    threshold: float
    share: float
    """Of all cases, those accepted."""
    precision: float
    recall: float


@dataclass(frozen=True, slots=True)
class Bin:
    """Cases with about the same score."""

    score: float
    right: float
    """The share that proved right, which a calibrated score equals."""
    count: int


@dataclass(frozen=True, slots=True)
class Outcome:
    is_right: bool
    chance: float
    """The probability that was given to the truth."""

    @property
    def loss(self) -> float:
        return -math.log(max(self.chance, _LEAST_CHANCE))


def share(flags: Sequence[float]) -> float | None:
    return sum(flags) / len(flags) if flags else None


def margin_of(accuracy: float, count: int) -> float:
    """Half of Wilson's 95% interval."""
    from scipy.stats import binomtest

    interval = binomtest(round(accuracy * count), count).proportion_ci(method="wilson")
    return float(interval.high - interval.low) / 2


def cuts_of(scores: ArrayLike, right: ArrayLike) -> list[Cut]:
    """From the highest threshold down. Equal scores are never parted."""
    negated, places, sizes = np.unique(np.negative(scores), return_inverse=True, return_counts=True)
    accepted, hits = np.cumsum(sizes), np.cumsum(np.bincount(places, np.asarray(right, float)))
    chosen = np.unique(np.linspace(0, len(sizes) - 1, _CURVE_POINTS).round().astype(int))
    columns = 0.0 - negated, accepted / accepted[-1], hits / accepted, hits / max(hits[-1], 1)
    return [Cut(*row) for row in np.column_stack(columns)[chosen].tolist()]


def bins_of(scores: ArrayLike, right: ArrayLike) -> list[Bin]:
    scores, right = np.asarray(scores), np.asarray(right)
    places = np.minimum((scores * _BINS).astype(int), _BINS - 1)
    return [
        Bin(float(scores[inside].mean()), float(right[inside].mean()), int(inside.sum()))
        for inside in (places == place for place in np.unique(places))
    ]


def calibration_error(bins: Sequence[Bin]) -> float:
    return sum(abs(it.score - it.right) * it.count for it in bins) / sum(it.count for it in bins)
