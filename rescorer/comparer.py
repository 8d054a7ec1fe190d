"""Do two texts ask the same thing? MIMM and the encoder say how alike; contrasts say why not."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np
from safetensors.numpy import load_file

from ingest_plugins.analysis import Analyser
from ingest_plugins.embedding import is_readable
from ingest_plugins.encoder import Encoder
from mappings.fields import Floats
from rescorer.boilerplate import without_boilerplate
from rescorer.contrasts import Difference, Traits, difference
from rescorer.matcher import MOST_WORDS, WEIGHTS, Matcher
from rescorer.network import Network, sigmoid
from rescorer.pair_features import PAIR_FEATURES, pair_features
from rescorer.scales import Scale, is_chinese

FEATURES = (
    "mimm same",
    "mimm relevant",
    "cosine",
    "cosine distance",
    "two languages",
    *PAIR_FEATURES,
)
DUPLICATE = 0.5
"""The probability from which a pair counts as a duplicate."""

_UNSURE = 0.4  # The most that a pair gets when the models could not read where it differs.
_CACHED_TEXTS = 20_000


@dataclass(frozen=True, slots=True)
class Comparison:
    a: str
    b: str
    score: float
    """The probability that the two ask the same thing."""
    duplicate: bool
    reasons: Sequence[str]
    """The differences found, such as "4012 against 4021"."""


@dataclass(frozen=True, slots=True, eq=False)
class Evidence:
    traits: Sequence[tuple[Traits, Traits]]
    differences: Sequence[Difference]
    features: Floats


class Comparer:
    def __init__(
        self, matcher: Matcher, head: Network, analyser: Analyser, encoder: Encoder, scale: Scale
    ) -> None:
        self._matcher, self._head = matcher, head
        self._encoder, self._scale = encoder, scale
        self._prepare = analyser.prepare
        self._traits = lru_cache(_CACHED_TEXTS)(lambda text: Traits(analyser.split(text)))

    def compare(
        self, pairs: Sequence[tuple[str, str]], cosines: Sequence[float] | None = None
    ) -> list[Comparison]:
        """`cosines`, from stored vectors, spare the encoder; NaN where there is none."""
        if not pairs:
            return []
        evidence = self.evidence(pairs, cosines)
        scores = sigmoid(self._head.logits(evidence.features)).tolist()
        return list(map(self._conclude, pairs, scores, evidence.traits, evidence.differences))

    def evidence(
        self, pairs: Sequence[tuple[str, str]], cosines: Sequence[float] | None = None
    ) -> Evidence:
        whole = [(self._prepare(a), self._prepare(b)) for a, b in pairs]
        cores = [without_boilerplate(*pair) for pair in whole]
        traits = [(self._traits(a), self._traits(b)) for a, b in cores]
        differences = [difference(*pair) for pair in traits]
        vectors = self._matcher.vectors
        plain = np.array(
            [
                pair_features(*pair, it, vectors)
                for pair, it in zip(traits, differences, strict=True)
            ],
            np.float32,
        )
        known = (
            np.full(len(pairs), np.nan, np.float32)
            if cosines is None
            else np.array(cosines, np.float32)
        )
        known[[one != other for one, other in zip(whole, cores, strict=True)]] = np.nan
        chinese = np.array([[is_chinese(it.text) for it in pair] for pair in traits])
        cosine = self._cosines(cores, known, chinese[:, 0] | chinese[:, 1])
        cosine = np.where(
            np.isnan(cosine), plain[:, PAIR_FEATURES.index("character likeness")], cosine
        )
        crossed = chinese[:, 0] != chinese[:, 1]
        logits = self._matcher.logits([(a.text, b.text) for a, b in traits]) * ~crossed[:, None]
        features = np.column_stack(
            [logits.clip(-6, 6), cosine, np.log(1.03 - cosine), crossed, plain]
        )
        return Evidence(traits, differences, features.astype(np.float32))

    def _cosines(
        self, pairs: Sequence[tuple[str, str]], known: Floats, chinese: np.ndarray
    ) -> Floats:
        """On the shipped scale; NaN where the encoder cannot read a text."""
        wanted = [
            place
            for place in np.flatnonzero(np.isnan(known)).tolist()
            if all(is_readable(text, self._encoder) for text in pairs[place])
        ]
        texts = list({text: None for place in wanted for text in pairs[place]})
        vectors = dict(zip(texts, self._encoder.encode(texts), strict=True))
        known[wanted] = [vectors[pairs[place][0]] @ vectors[pairs[place][1]] for place in wanted]
        for language in set(chinese[~np.isnan(known)].tolist()):
            known[chinese == language] = self._scale(known[chinese == language], language)
        return known.clip(max=1)

    def _conclude(
        self, pair: tuple[str, str], score: float, traits: tuple[Traits, Traits], found: Difference
    ) -> Comparison:
        first, second = traits
        if first.spelling == second.spelling:
            return Comparison(*pair, 1.0, True, ())
        reasons = [contrast.reason for contrast in found.contrasts]
        if not first.text.words or not second.text.words:
            score, reasons = 0.0, ["one has no words"]
        elif set(self._encoder.unread(first.text.text)) != set(
            self._encoder.unread(second.text.text)
        ):
            score = min(score, _UNSURE)
            reasons.append("they differ in words that the encoder cannot read")
        elif _ends_differ(first, second) or _ends_differ(second, first):
            score = min(score, _UNSURE)
            reasons.append("they differ further on")
        if score < DUPLICATE and not reasons:
            reasons = _left_over(found)
        return Comparison(*pair, score, score >= DUPLICATE, reasons)


@cache
def shipped_head() -> Network:
    return Network.from_arrays(load_file(WEIGHTS / "comparer.safetensors"), "head")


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
