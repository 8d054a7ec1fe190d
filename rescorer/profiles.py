"""Entries and queries as the ranker sees them. What is costly is worked out on first use."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Self
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from ingest_plugins.analysis import Analyser, Analysis, Word
from ingest_plugins.embedding import CONTEXT_EMBEDDING, EMBEDDING
from ingest_plugins.tokens import CONTEXT_TOKENS, TOKENS
from ingest_plugins.writing import HAN
from mappings.fields import Floats, Value, unit
from rescorer.contrasts import Traits
from rescorer.scales import is_chinese

GRAM_COLUMNS, WORD_COLUMNS = 1_024, 512

_MOST_WORDS, _MOST_KEY_WORDS = 100, 60
_CONTEXT_CHARACTERS = 600


class Phrasing:
    """A phrasing or a query, with the values of its stored fields."""

    def __init__(self, text: str, values: Mapping[str, Value], analyser: Analyser) -> None:
        self.text, self.values, self.analyser = text, values, analyser

    @cached_property
    def analysis(self) -> Analysis:
        return self.analyser.analyse(self.text)

    @cached_property
    def traits(self) -> Traits:
        return Traits(self.analysis)

    @cached_property
    def key_words(self) -> Sequence[Word]:
        return (self.analysis.content_words or self.analysis.words)[:_MOST_KEY_WORDS]

    @cached_property
    def is_chinese(self) -> bool:
        return is_chinese(self.analysis)

    @cached_property
    def gram_columns(self) -> NDArray[np.int16]:
        """Its character n-grams, hashed. They bridge typing slips and compounds."""
        columns = {it for word in self.analysis.words[:_MOST_WORDS] for it in _grams(word.text)}
        return np.fromiter(columns, np.int16)

    @cached_property
    def word_columns(self) -> NDArray[np.int16]:
        """Its words and pairs of words, hashed. Stop words stay: "how" is not "when"."""
        terms = [word.term for word in self.analysis.words[:_MOST_WORDS]]
        keys = (*terms, *map(" ".join, pairwise(terms)))
        return np.fromiter({crc32(key.encode()) % WORD_COLUMNS for key in keys}, np.int16)

    def terms(self, field: str) -> Sequence[str]:
        value = self.values.get(field)
        return value if isinstance(value, tuple) else ()

    def vector(self, field: str) -> Floats | None:
        value = self.values.get(field)
        return unit(value) if isinstance(value, np.ndarray) else None


@dataclass(frozen=True, eq=False)
class Profile:
    phrasings: Sequence[Phrasing]
    vectors: Floats
    """[phrasings, dimensions]; zeros for a phrasing that the encoder cannot read."""
    context: Phrasing | None
    answer: str

    @classmethod
    def of(cls, phrasings: Sequence[Phrasing], context: str, answer: str, dimensions: int) -> Self:
        first, nothing = phrasings[0], np.zeros(dimensions, np.int8)
        vectors = unit(np.array([it.values.get(EMBEDDING, nothing) for it in phrasings]))
        start = Phrasing(context[:_CONTEXT_CHARACTERS], first.values, first.analyser)
        return cls(phrasings, vectors, start if context else None, answer)

    def only(self, kept: NDArray[np.intp]) -> Self:
        """With some phrasings held out."""
        return type(self)(
            [self.phrasings[it] for it in kept], self.vectors[kept], self.context, self.answer
        )

    @cached_property
    def coherence(self) -> float:
        """The length of the phrasings' mean: 1 if they all agree."""
        return float(np.linalg.norm(self.vectors.mean(axis=0)))

    @cached_property
    def context_vector(self) -> Floats | None:
        return self.context.vector(CONTEXT_EMBEDDING) if self.context else None

    @cached_property
    def context_terms(self) -> frozenset[str]:
        return frozenset(self.context.terms(CONTEXT_TOKENS) if self.context else ())

    @cached_property
    def term_shares(self) -> Mapping[str, float]:
        """The share of phrasings that have each term."""
        counts = Counter(term for it in self.phrasings for term in set(it.terms(TOKENS)))
        return {term: count / len(self.phrasings) for term, count in counts.items()}


@lru_cache(50_000)
def _grams(word: str) -> tuple[int, ...]:
    if HAN.match(word):
        grams = [*word, *map("".join, pairwise(word))]
    else:
        padded = f" {word} "
        grams = [padded[start : start + 3] for start in range(len(word))]
    return tuple(crc32(gram.encode()) % GRAM_COLUMNS for gram in grams)
