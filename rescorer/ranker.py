"""Does this entry answer the query? Orders a shortlist, and says whether to trust its head."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ingest_plugins.encoder import Encoder
from rescorer.matcher import Matcher
from rescorer.profiles import Phrasing, Profile
from rescorer.scales import Scale
from rescorer.signals import Signals, signals_of
from rescorer.weighing import Weights

Verdict = Literal["answer", "suggest", "none"]

_EXACT = 0.99  # For a query that is one of the entry's phrasings.
_UNSURE = 0.45  # Under every threshold for an answer.
_WORTH_SUGGESTING = 0.35  # Under this, the first three hits hold the answer one time in six.
_AS_GOOD = 0.8
_GREETING = re.compile(
    "((hi|hello|hey)(there)?|good(morning|afternoon|evening)|(你|您|早上|上午|下午|晚上)好|在吗)+"
)


@dataclass(frozen=True, slots=True, eq=False)
class Ranking:
    order: Sequence[int]
    """Places in the shortlist, best first."""
    scores: Sequence[float]
    """By place in the shortlist: the probability that the entry answers the query."""
    signals: Signals
    is_contested: bool
    """Another entry is about as good as the first, and has a different answer."""


@dataclass(frozen=True, slots=True, eq=False)
class Ranker:
    matcher: Matcher
    weights: Weights
    encoder: Encoder
    scale: Scale

    def signals(self, query: Phrasing, profiles: Sequence[Profile]) -> Signals:
        return signals_of(query, profiles, self.matcher, self.scale)

    def rank(self, query: Phrasing, profiles: Sequence[Profile]) -> Ranking:
        """The shortlist must not be empty."""
        signals, answers = self.signals(query, profiles), answer_numbers(profiles)
        scores = self.weights.probabilities(signals.values, answers).astype(float)
        unread = set(self.encoder.unread(query.analysis.text))
        if any(
            blind := [
                set(self.encoder.unread(it.analysis.text)) != unread for it in signals.nearest
            ]
        ):
            scores[blind] *= min(_UNSURE / max(scores[blind].max(), 1e-9), 1)
        exact = np.array([it.traits.spelling == query.traits.spelling for it in signals.nearest])
        if exact.any():
            # Only the answers themselves can tell entries with one phrasing apart.
            lead = scores / max(scores.max(), 1e-9)
            ways = len(set(np.array(answers)[exact]))
            scores = np.where(exact, _EXACT / ways, 0) + (1 - _EXACT) * lead / max(lead.sum(), 1)
        elif not query.analysis.words:
            scores[:] = 0
        elif _GREETING.fullmatch("".join(word.text for word in query.analysis.words)):
            # It asks nothing, so only an entry that is small talk too can be meant.
            scores[[it.traits.says_something for it in signals.nearest]] = 0

        order = np.argsort(-scores, kind="stable").tolist()
        top = order[0]
        is_contested = any(
            answers[other] != answers[top]
            and (
                scores[other] >= _AS_GOOD * scores[top]
                or signals.nearest[other].traits.spelling == signals.nearest[top].traits.spelling
            )
            for other in order[1:]
        )
        return Ranking(order, scores.tolist(), signals, is_contested)

    def verdict(self, ranking: Ranking, precision: float) -> Verdict:
        best = [ranking.scores[place] for place in ranking.order[:3]]
        if best[0] >= self.weights.threshold(precision) and not ranking.is_contested:
            return "answer"
        return "suggest" if sum(best) >= _WORTH_SUGGESTING else "none"


def answer_numbers(profiles: Sequence[Profile]) -> list[int]:
    """The same number for entries with the same answer. Blank answers all differ."""
    numbers: dict[str | int, int] = {}
    return [numbers.setdefault(it.answer or place, place) for place, it in enumerate(profiles)]
