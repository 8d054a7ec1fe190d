"""Do two texts ask the same thing? MIMM and the encoder say how alike; contrasts say why not."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from safetensors.numpy import load_file

from ingest_plugins.analysis import Analyser
from ingest_plugins.encoder import Encoder
from ingest_plugins.runtime import one_blas_thread
from mappings.fields import Floats
from rescorer.contrasts import Difference, Kind, Traits
from rescorer.evidence import Examiner, Texts
from rescorer.matcher import MOST_WORDS, WEIGHTS, Matcher
from rescorer.network import Network, sigmoid
from rescorer.scales import Scale

DUPLICATE = 0.5
"""The probability from which a pair counts as a duplicate."""

_DOUBT_FROM, _DOUBT_TO = 0.3, 0.45


@dataclass(frozen=True, slots=True)
class Comparison:
    a: str
    b: str
    score: float
    """The probability that the two ask the same thing."""
    duplicate: bool
    reasons: Sequence[str]
    """The differences found, such as "4012 against 4021"."""


class Score(NamedTuple):
    probability: float
    conflicts: bool
    """They name different numbers or opposite actions, so no third text can be the same as both."""


class Comparer:
    def __init__(
        self, matcher: Matcher, head: Network, analyser: Analyser, encoder: Encoder, scale: Scale
    ) -> None:
        self._head, self._encoder = head, encoder
        self.evidence = Examiner(matcher, analyser, encoder, scale).evidence

    def compare(self, pairs: Sequence[Texts], vectors: Floats | None = None) -> list[Comparison]:
        """Stored `vectors`, [pairs, 2, dimensions], spare the encoder; zeros stand for none."""
        return [comparison for comparison, _ in self._examined(pairs, vectors)]

    def scores(self, pairs: Sequence[Texts], vectors: Floats) -> list[Score]:
        """The same, as a search for duplicates needs it."""
        return [Score(it.score, _conflicts(found)) for it, found in self._examined(pairs, vectors)]

    @one_blas_thread
    def _examined(
        self, pairs: Sequence[Texts], vectors: Floats | None
    ) -> list[tuple[Comparison, Difference]]:
        if not pairs:
            return []
        evidence = self.evidence(pairs, vectors)
        raw = zip(
            sigmoid(self._head.logits(evidence.features)).tolist(), evidence.are_far, strict=True
        )
        scores = [_doubted(score) if is_far else score for score, is_far in raw]
        comparisons = map(self._conclude, pairs, scores, evidence.traits, evidence.differences)
        return list(zip(comparisons, evidence.differences, strict=True))

    def _conclude(
        self, pair: Texts, score: float, traits: tuple[Traits, Traits], found: Difference
    ) -> Comparison:
        first, second = traits
        if first.spelling == second.spelling:
            return Comparison(*pair, 1.0, True, ())
        if not first.text.words or not second.text.words:
            return Comparison(*pair, 0.0, False, ["one has no words"])
        unseen = self._unseen_difference(first, second)
        reasons = [contrast.reason for contrast in found.contrasts] + unseen
        if unseen or is_decisive(found) or not (first.says_something or second.says_something):
            score = _doubted(score)
        if score < DUPLICATE and not reasons:
            reasons = _left_over(found)
        return Comparison(*pair, round(score, 6), score >= DUPLICATE, reasons)

    def _unseen_difference(self, first: Traits, second: Traits) -> list[str]:
        """Where the texts differ in a place that the models do not read."""
        one, other = (set(self._encoder.unread(it.text.text)) for it in (first, second))
        if one != other:
            return ["they differ in words that the encoder cannot read"]
        if _ends_differ(first, second) or _ends_differ(second, first):
            return ["they differ further on"]
        return []


@cache
def shipped_head() -> Network:
    return Network.from_arrays(load_file(WEIGHTS / "comparer.safetensors"), "head")


def is_decisive(found: Difference) -> bool:
    """Another number or the opposite action is another question, however alike the rest.

    So is any contrast that is all the difference there is: the nearer two texts are otherwise,
    the surer the models are, and the more that one difference must be the point.
    """
    kinds = {contrast.kind for contrast in found.contrasts}
    is_all = len(found.only_first) + len(found.only_second) <= (Kind.NEGATION in kinds)
    return _conflicts(found) or bool(kinds and is_all)


def _conflicts(found: Difference) -> bool:
    return any(it.kind in (Kind.NUMBERS, Kind.OPPOSITES) for it in found.contrasts)


def _doubted(score: float) -> float:
    """Under `DUPLICATE`, in the same order. A low score has the doubt in it already, and stays."""
    excess = (score - _DOUBT_FROM) / (1 - _DOUBT_FROM)
    return min(score, _DOUBT_FROM + excess * (_DOUBT_TO - _DOUBT_FROM))


def _ends_differ(own: Traits, other: Traits) -> bool:
    """Most of what lies past the words that MIMM reads is missing from the other text."""
    end = {word.term for word in own.text.words[MOST_WORDS + 10 :] if not word.is_stop}
    return len(end) > 2 and 2 * len(end - {word.term for word in other.text.words}) > len(end)


def _left_over(found: Difference) -> list[str]:
    one, other = (
        ", ".join(word.text for word in it[:3]) for it in (found.only_first, found.only_second)
    )
    if one and other:
        return [f"{one} against {other}"]
    return [f"only one mentions {one or other}" if one or other else "they are put differently"]
