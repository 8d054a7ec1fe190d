"""From a shortlist's signals to calibrated probabilities."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
from safetensors.numpy import load, save

from mappings.fields import Floats
from rescorer.matcher import WEIGHTS
from rescorer.network import Network, sigmoid, softmax, stamp
from rescorer.signals import SIGNALS

RANKER_FEATURES = (
    *SIGNALS,
    "no words",
    "local by size",
    "margins",
    "leads",
    "share",
    "rivals",
    "alone",
    "closeness",
)
"""All that the two networks read. Weights that were fitted over anything else are passed over."""

_NEAREST, _GRAMS, _LOCAL, _SIZE = map(
    SIGNALS.index, ("nearest", "grams", "local words", "usual size")
)
_RIVALLED = [
    SIGNALS.index(it) for it in ("nearest", "centroid", "local words", "mimm relevant", "grams")
]
_BY_MEANING = [SIGNALS.index(it) for it in ("nearest", "context")]
_RICH = 1.4  # As a logarithm: about four phrasings an entry.
_NO_RIVAL = 6.0  # The lead, in logits, beyond which a rival no longer matters.


@dataclass(frozen=True, slots=True, eq=False)
class Weights:
    expected: Floats
    """[2, signals]: each signal as a line in the nearest cosine, for where it is unknown."""
    scorer: Network
    """Orders the entries."""
    confidence: Network
    """Gives the probability that the first is right."""
    thresholds: Floats
    """[2, points]: precisions, and the probability from which answers have each."""

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        arrays = load(data)
        scorer, confidence = (Network.from_arrays(arrays, it) for it in ("scorer", "confidence"))
        return cls(arrays["expected"], scorer, confidence, arrays["thresholds"])

    def to_bytes(self) -> bytes:
        networks = self.scorer.to_arrays("scorer") | self.confidence.to_arrays("confidence")
        rest = {"expected": self.expected, "thresholds": self.thresholds}
        return save(networks | rest | stamp(RANKER_FEATURES))

    def threshold(self, precision: float) -> float:
        return float(np.interp(precision, *self.thresholds))

    def probabilities(self, signals: Floats, answers: Sequence[int]) -> Floats:
        """For each entry. Entries with one number in `answers` say the same, and do not compete."""
        signals = filled(signals, self.expected)
        logits = self.scorer.logits(signals)
        top, shares = int(logits.argmax()), softmax(logits)
        rivals = np.not_equal(answers, answers[top])
        sure = sigmoid(self.confidence.logits(confidence_features(signals, logits, rivals)))[0]
        relative = shares / shares[top]
        # The rivals share what the first leaves, in proportion, and no entry passes the first.
        room = (1 - sure) / max(float(relative[rivals].sum()), 1e-9)
        probabilities: Floats = relative * np.where(rivals, min(sure, room), sure)
        return probabilities


@cache
def shipped_weights() -> Weights:
    return Weights.from_bytes((WEIGHTS / "ranker.safetensors").read_bytes())


def filled(signals: Floats, expected: Floats) -> Floats:
    """With no unknowns, and two more columns.

    One says if the words could not be compared. The other is the local model's score, grown with
    the number of phrasings: it is worth more and more as they pass `_RICH`.
    """
    unknown = np.isnan(signals)
    known = np.where(unknown, expected[0] + expected[1] * signals[:, [_NEAREST]], signals)
    richness = (known[:, [_SIZE]] - _RICH).clip(0) ** 2
    return np.hstack([known, unknown[:, [_GRAMS]], known[:, [_LOCAL]] * richness])


def confidence_features(signals: Floats, logits: Floats, rivals: np.ndarray) -> Floats:
    """[1, features]: the first entry's signals, and how far it leads its rivals."""
    top = logits.argmax()
    behind = np.sort(logits[rivals] - logits[top])[::-1]
    leads = [-behind[place] if place < len(behind) else _NO_RIVAL for place in (0, 1)]
    share = 1 / (1 + np.exp(behind).sum())
    others = signals[rivals][:, _RIVALLED].max(axis=0) if len(behind) else signals[top, _RIVALLED]
    extra = [*np.minimum(leads, _NO_RIVAL), share, np.log1p(min(len(behind), 9)), len(behind) == 0]
    # Steep near zero: an entry far from the query in every way is wrong, however far it leads.
    extra.append(np.log(signals[top, _BY_MEANING].max().clip(0.05, 0.5)))
    features = np.concatenate([signals[top], signals[top, _RIVALLED] - others, extra])
    return features[None].astype(np.float32)
