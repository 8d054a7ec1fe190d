"""Everything that the comparer's head weighs, for a batch of pairs."""

import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray

from ingest_plugins.analysis import Analyser, Analysis
from ingest_plugins.embedding import is_readable
from ingest_plugins.encoder import ENGLISH, Encoder
from mappings.fields import Floats, unit
from rescorer.boilerplate import without_boilerplate
from rescorer.contrasts import Difference, Kind, Traits, difference
from rescorer.equivalents import as_yes_or_no, in_one_form, without_courtesies
from rescorer.impressions import shipped_impressions
from rescorer.matcher import Matcher
from rescorer.pair_features import PAIR_FEATURES, pair_features
from rescorer.scales import Scale, is_chinese
from rescorer.spelling import respelt_after
from rescorer.word_vectors import WordVectors

MEASURES = (
    "mimm same",
    "mimm relevant",
    "cosine",
    "cosine distance",
    "vectors",
    "constant",
    *PAIR_FEATURES,
)
SETTINGS = ("any", "chinese", "familiar english", "familiar chinese", "two languages")
"""The head sees each measure once for each setting, scaled by how far that setting holds."""
FEATURES = tuple(f"{measure}, {setting}" for setting in SETTINGS for measure in MEASURES)

Texts = tuple[str, str]

_CACHED_TEXTS = 20_000
_FEW_PAIRS = 64
_FAR, _RARE, _DISJOINT = 0.55, 0.7, 0.75
_LIKENESS = PAIR_FEATURES.index("character likeness")
_ACROSS_LANGUAGES = np.isin(
    MEASURES, ["cosine", "cosine distance", "constant", "negation", "numbers", "question"]
)
# On Chinese like its own training data MIMM is so good that the other measures only add noise.
_AT_HOME = np.isin(MEASURES, ["mimm same", "mimm relevant", "cosine", "constant", *Kind])


@dataclass(frozen=True, slots=True, eq=False)
class Evidence:
    traits: Sequence[tuple[Traits, Traits]]
    differences: Sequence[Difference]
    features: Floats
    """[pairs, `FEATURES`]"""
    are_far: NDArray[np.bool_]
    """The head could add small things up to a duplicate where it plainly is none."""


class Examiner:
    def __init__(
        self, matcher: Matcher, analyser: Analyser, encoder: Encoder, scale: Scale
    ) -> None:
        self._matcher, self._encoder, self._scale = matcher, encoder, scale
        self._prepare = lru_cache(_CACHED_TEXTS)(analyser.prepare)
        self._traits = lru_cache(_CACHED_TEXTS)(lambda text: Traits(analyser.split(text)))
        self._encoded: LRUCache[str, Floats] = LRUCache(_CACHED_TEXTS)
        self._remembering = threading.Lock()

    def evidence(self, pairs: Sequence[Texts], vectors: Floats | None = None) -> Evidence:
        """Stored `vectors`, [pairs, 2, dimensions], spare the encoder; zeros stand for none."""
        words = self._matcher.vectors
        whole = [(self._prepare(a), self._prepare(b)) for a, b in pairs]
        cores = [self._cores(*pair) for pair in whole]
        traits = [(self._traits(a), self._traits(b)) for a, b in cores]
        texts = [(a.text, b.text) for a, b in traits]

        def by_models() -> tuple[Floats, Floats]:
            return self._vectors(whole, cores, vectors), self._matcher.logits(texts)

        # The models run outside the interpreter lock, so in a large batch the words need not wait.
        with ThreadPoolExecutor(1) as pool:
            models = pool.submit(by_models).result if len(pairs) > _FEW_PAIRS else by_models
            differences = [difference(*pair) for pair in traits]
            plain = np.array(
                [
                    pair_features(*pair, it, words)
                    for pair, it in zip(traits, differences, strict=True)
                ],
                np.float32,
            )
            vectors, by_mimm = models()

        first, second = np.array([[is_chinese(text) for text in pair] for pair in texts]).T
        chinese, crossed = first & second, first != second
        is_read = vectors[:, 0].any(axis=1) & vectors[:, 1].any(axis=1)
        cosines = np.where(
            is_read, (vectors[:, 0] * vectors[:, 1]).sum(axis=1), plain[:, _LIKENESS]
        )
        for language in set((first | second)[is_read].tolist()):
            chosen = is_read & ((first | second) == language)
            cosines[chosen] = self._scale(cosines[chosen], language)
        cosines = cosines.clip(max=1)

        impressions, distances = shipped_impressions(), np.log(1.03 - cosines)
        by_vectors = -2.5 * distances - 4  # A rough stand-in, where there is no impression.
        if self._encoder.pin.revision == ENGLISH.revision:
            by_vectors = np.where(is_read, impressions.of_vectors(vectors), by_vectors)
        logits = np.column_stack([by_mimm, by_vectors]).clip(-6, 6)
        measures = np.column_stack(
            [logits[:, :2], cosines, distances, logits[:, 2], np.ones_like(cosines), plain]
        )
        measures[crossed] *= _ACROSS_LANGUAGES
        familiar = impressions.of_words(mean_word_vectors(texts, words)) * ~crossed
        at_home = familiar * chinese
        general = [~crossed * (1 - at_home), chinese * (1 - at_home)]
        settings = np.column_stack([*general, familiar * ~chinese, at_home, crossed])
        features = settings[:, :, None] * measures[:, None]
        features[:, SETTINGS.index("familiar chinese")] *= _AT_HOME
        are_far = _are_far(measures, chinese) & ~crossed & (at_home < 0.5)
        return Evidence(
            traits, differences, features.reshape(len(pairs), -1).astype(np.float32), are_far
        )

    def _cores(self, first: str, second: str) -> Texts:
        """What is left to compare, once shared boilerplate and mere form are out of the way."""
        plain = without_boilerplate(without_courtesies(first), without_courtesies(second))
        cores, words = map(as_yes_or_no, plain), self._matcher.vectors
        one, other = (self._traits(it).text for it in cores)
        respelt = respelt_after(one, other, words), respelt_after(other, one, words)
        one, other = (self._traits(it).text for it in respelt)
        return in_one_form(one, other)

    def _vectors(
        self, whole: Sequence[Texts], cores: Sequence[Texts], stored: Floats | None
    ) -> Floats:
        """Of the cores. Zeros where the encoder cannot read one."""
        shape = len(cores), 2, self._encoder.dimensions
        vectors = np.zeros(shape, np.float32) if stored is None else unit(stored)
        lacking = {
            (place, side): text
            for place, pair in enumerate(cores)
            for side, text in enumerate(pair)
            if text != whole[place][side] or not vectors[place, side].any()
        }
        with self._remembering:
            encoded = {it: self._encoded[it] for it in lacking.values() if it in self._encoded}
        new = (it for it in dict.fromkeys(lacking.values()) if it not in encoded)
        readable = [it for it in new if is_readable(it, self._encoder)]
        encoded |= zip(readable, map(np.copy, self._encoder.encode(readable)), strict=True)
        with self._remembering:
            self._encoded.update(encoded)
        for slot, text in lacking.items():
            vectors[slot] = encoded.get(text, 0)
        return vectors


def _are_far(measures: Floats, chinese: NDArray[np.bool_]) -> NDArray[np.bool_]:
    of = dict(zip(MEASURES, measures.T, strict=True))
    # The multilingual encoder puts any two Chinese texts of unfamiliar names at a cosine over 0.9.
    share_nothing = chinese & (of["least characters missing"] > _DISJOINT)
    unlike = (of["mimm same"] < 0) & ((of["cosine"] < _FAR) | share_nothing)
    name_others = (of["names"] > 0) & (of["least left over rarity"] > _RARE)
    return np.asarray(unlike | name_others)


def mean_word_vectors(pairs: Sequence[tuple[Analysis, Analysis]], words: WordVectors) -> Floats:
    nothing = np.zeros(words.dimensions, np.float32)
    vectors = ([nothing, *map(words.vector_of, (a.words + b.words)[:80])] for a, b in pairs)
    return unit(np.array([np.add.reduce(it) for it in vectors]))
