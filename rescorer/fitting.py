"""Fits the ranker's weights to held-out queries, of one collection or of many."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from mappings.fields import Floats
from rescorer.network import Network, choice_loss, logistic_loss, sigmoid
from rescorer.weighing import Weights, confidence_features, filled

PRECISIONS = np.linspace(0.5, 1, 51, dtype=np.float32)
LOWEST_THRESHOLDS = np.minimum(PRECISIONS, 0.7)
"""However sure the other answers are, they do not pay for one that is nearly a guess."""
FEWEST_TRIALS = 50

_FOLDS = 3
_CLEAR_GAIN = 3.0  # In standard errors.
_SCORER_PULL, _CALIBRATION_PULL = 100.0, 30.0
_TRUSTED_TRIALS = 100  # With this many, a collection's own thresholds count as much as the shipped.


@dataclass(frozen=True, slots=True, eq=False)
class Trial:
    """A query whose right entry is known, and its shortlist."""

    signals: Floats
    answers: Sequence[int]
    right: int | None
    """The right entry's place; None if it is not in the shortlist, or there is none."""
    weight: float = 1.0

    def is_right(self, place: int) -> bool:
        return self.right is not None and self.answers[place] == self.answers[self.right]


def fit_scorer(
    start: Network, expected: Floats, trials: Sequence[Trial], *, pull: float, afresh: bool = False
) -> Network:
    if not (usable := [it for it in trials if it.right is not None and len(it.signals) > 1]):
        return start
    loss = choice_loss(
        np.array([len(it.signals) for it in usable]),
        np.array([it.right for it in usable]),
        np.array([it.weight for it in usable], np.float32),
    )
    return start.fitted(
        filled(np.vstack([it.signals for it in usable]), expected), loss, pull=pull, afresh=afresh
    )


def first_places(
    scorer: Network, expected: Floats, trials: Sequence[Trial]
) -> tuple[Floats, Floats]:
    """For each trial, the confidence features of the scorer's choice, and whether it is right."""
    features, right = [], []
    for trial in trials:
        signals = filled(trial.signals, expected)
        logits = scorer.logits(signals)
        top = int(logits.argmax())
        features.append(
            confidence_features(signals, logits, np.not_equal(trial.answers, trial.answers[top]))
        )
        right.append(trial.is_right(top))
    return np.vstack(features), np.array(right, np.float32)


def adapted(shipped: Weights, trials: Sequence[Trial]) -> Weights:
    """The shipped weights, moved toward one collection as far as cross-validation bears out."""
    if len(trials) < FEWEST_TRIALS:
        return shipped
    expected = shipped.expected
    folds = [trials[fold::_FOLDS] for fold in range(_FOLDS)]
    crossed = []
    for held in folds:
        rest = [it for fold in folds if fold is not held for it in fold]
        crossed.append(
            first_places(
                fit_scorer(shipped.scorer, expected, rest, pull=_SCORER_PULL), expected, held
            )
        )
    features, right = (np.concatenate(part) for part in zip(*crossed, strict=True))

    scorer, untouched = shipped.scorer, first_places(shipped.scorer, expected, trials)
    # A collection's phrasings are more like each other than real queries are, so a small gain on
    # them is a loss in use. The shipped order stays unless a sign test clearly rejects it.
    if (right - untouched[1]).sum() > _CLEAR_GAIN * np.sqrt((right != untouched[1]).sum()):
        scorer = fit_scorer(scorer, expected, trials, pull=_SCORER_PULL)
    else:
        features, right = untouched

    confidence = recalibrated(shipped.confidence, features, right)
    own = thresholds_for(sigmoid(confidence.logits(features)))
    trust = len(trials) / (len(trials) + _TRUSTED_TRIALS)
    thresholds = (trust * own + (1 - trust) * shipped.thresholds).astype(np.float32)
    return replace(shipped, scorer=scorer, confidence=confidence, thresholds=thresholds)


def recalibrated(network: Network, features: Floats, labels: Floats) -> Network:
    """Platt scaling, held near no change."""
    logits, one, zero = (
        network.logits(features)[:, None],
        np.ones(1, np.float32),
        np.zeros(1, np.float32),
    )
    identity = Network(zero, one, one, zero, np.zeros((1, 0), np.float32), zero[:0], zero[:0])
    line = identity.fitted(
        logits, logistic_loss(labels, np.ones_like(labels)), pull=_CALIBRATION_PULL
    )
    return network.rescaled(float(line.linear[0]), float(line.intercept[0]))


def thresholds_for(probabilities: Floats) -> Floats:
    """For each precision, the lowest probability at which the answers given average that much."""
    descending = np.sort(probabilities)[::-1]
    means = np.cumsum(descending) / np.arange(1, len(descending) + 1)
    lowest = np.interp(PRECISIONS, means[::-1], descending[::-1], right=1)
    return np.array([PRECISIONS, lowest.clip(LOWEST_THRESHOLDS, PRECISIONS)], np.float32)
