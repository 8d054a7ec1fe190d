"""Trains the ranker and the calibration that a collection starts with."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle

import numpy as np

from mappings.fields import Floats
from rescorer.fitting import LOWEST_THRESHOLDS, PRECISIONS, Trial, first_places, fit_scorer
from rescorer.matcher import WEIGHTS
from rescorer.network import Network, logistic_loss
from rescorer.signals import SIGNALS, across_languages
from rescorer.weighing import Weights, filled
from scripts.weights.trials import all_trials
from scripts.weights.workshop import Workshop

SCORER_UNITS, SCORER_PULL = 16, 15.0
CONFIDENCE_UNITS, CONFIDENCE_PULL = 6, 30.0
# Answers from a threshold up are right more often than the threshold says, so a precision of 0.9
# needs a threshold of about 0.83. `benchmarks.ablation` shows how that holds on sets left out.
SLACK = 1.7
HIDDEN_EVERY = 3
# Queries cut from a train split have near copies among its phrasings, which flatters the nearest
# phrasing. This makes up for it; it was chosen on CLINC150's validation queries, which have none.
LOCAL_BOOST = 2.6
MEMBERS = 3  # One network's accuracy moves by half a point with its seed.


def train(shop: Workshop) -> None:
    trials = [trial for each in all_trials(shop).values() for trial in each]
    (WEIGHTS / "ranker.safetensors").write_bytes(fit(trials).to_bytes())


def fit(trials: Sequence[Trial]) -> Weights:
    # An entry in another language is like one whose words are hidden: some of them, or all.
    chance = np.random.default_rng(0)
    hidden = [
        replace(it, signals=across_languages(it.signals, chance.random(len(it.signals)) < share))
        for it, share in zip(trials[::HIDDEN_EVERY], cycle([0.3, 0.6, 1]))
    ]
    trials = [*trials, *hidden]
    members = [fit_order(trials, seed) for seed in range(MEMBERS)]
    scorer, expected = _mean_of([it for it, _ in members]), members[0][1]
    scorer.linear[-1] += LOCAL_BOOST * scorer.spread[-1]
    features, right = first_places(scorer, expected, trials)
    loss = logistic_loss(right, np.array([it.weight for it in trials], np.float32))
    confidence = Network.untrained(features, CONFIDENCE_UNITS).fitted(
        features, loss, pull=CONFIDENCE_PULL, afresh=True
    )
    thresholds = (1 - SLACK * (1 - PRECISIONS)).clip(LOWEST_THRESHOLDS)
    return Weights(expected, scorer, confidence, np.array([PRECISIONS, thresholds], np.float32))


def fit_order(trials: Sequence[Trial], seed: int = 0) -> tuple[Network, Floats]:
    """The scorer, and what each signal is expected to be where it is unknown."""
    signals = np.vstack([it.signals for it in trials])
    nearest = signals[:, SIGNALS.index("nearest")]
    lines = [
        np.polyfit(nearest[known], column[known], 1)[::-1]
        for column in signals.T
        for known in [~np.isnan(column)]
    ]
    expected = np.ascontiguousarray(np.array(lines, np.float32).T)
    start = Network.untrained(filled(signals, expected), SCORER_UNITS, seed)
    return fit_scorer(start, expected, trials, pull=SCORER_PULL, afresh=True), expected


def _mean_of(members: Sequence[Network]) -> Network:
    """One network whose logit is the mean of theirs."""
    return replace(
        members[0],
        linear=np.mean([it.linear for it in members], axis=0),
        intercept=np.mean([it.intercept for it in members], axis=0),
        hidden=np.hstack([it.hidden for it in members]),
        biases=np.hstack([it.biases for it in members]),
        outputs=np.hstack([it.outputs for it in members]) / len(members),
    )
