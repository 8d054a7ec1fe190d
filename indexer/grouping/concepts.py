"""TCUSS's concept lists, and the lexicon similarity of two of them.

A concept list holds a text's nouns, how often each occurs, and their senses. Two lists are alike as
far as they share nouns, senses, or senses' near ancestors, with rare nouns counting for more.

Departure: the paper scores every two lists through the lexicon. Here the lists of a sample are
reduced by SVD to a short vector for each noun, so that the similarity is a dot product, and a new
entry needs only its stored tokens and this table.
"""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from ingest_plugins.analysis import Word
from ingest_plugins.lexicons import Part
from mappings.fields import Floats, unit

SENSE_WEIGHT = 0.25
"""Of all a noun's senses together, beside 1 for its own spelling. More blurred topics."""

_DIMENSIONS = 64
_MOST_NOUNS = 20_000
_HALF_ALIKE_STEPS = 1.6  # As in the second stage's word similarity.


@dataclass(frozen=True, slots=True, eq=False)
class Concepts:
    nouns: Mapping[str, int]
    """By term, its row in the table."""
    table: Floats
    """[nouns, dimensions]"""

    @classmethod
    def fit(
        cls, texts: Sequence[str], word: Callable[[str], Word], sense_weight: float = SENSE_WEIGHT
    ) -> Self:
        """Each text is its terms, joined by spaces."""
        from sklearn.preprocessing import normalize
        from sklearn.utils.extmath import randomized_svd

        spread = Counter(term for text in texts for term in dict.fromkeys(text.split()))
        common = [term for term, _ in spread.most_common() if word(term).part is Part.NOUN]
        if not (nouns := {term: row for row, term in enumerate(common[:_MOST_NOUNS])}):
            return cls({}, np.zeros((0, 1), np.float32))
        rarity = np.log1p(len(texts) / np.array([spread[it] for it in nouns], np.float32))
        senses = normalize(_senses([word(it) for it in nouns], sense_weight)) * rarity[:, None]
        lists = normalize(concept_lists(texts, nouns) @ senses)  # [texts, nouns and senses]
        _, strengths, axes = randomized_svd(lists, _DIMENSIONS, random_state=0)
        table = senses @ axes[strengths > 1e-3].T
        return cls(nouns, table.astype(np.float32))

    def vectors(self, texts: Sequence[str]) -> Floats:
        """Their dot products are the lexicon similarities. Zeros for a text without nouns."""
        return unit(concept_lists(texts, self.nouns) @ self.table)


def concept_lists(texts: Sequence[str], nouns: Mapping[str, int]) -> csr_array:
    """[texts, nouns]: how often each noun occurs, damped."""
    columns, starts = list[int](), [0]
    for text in texts:
        columns += [nouns[term] for term in text.split() if term in nouns]
        starts.append(len(columns))
    ones = np.ones(len(columns), np.float32)
    lists = csr_array((ones, np.array(columns, int), starts), shape=(len(texts), len(nouns)))
    lists.sum_duplicates()
    lists.data = 1 + np.log(lists.data)
    return lists


def _senses(nouns: Sequence[Word], weight: float) -> csr_array:
    """[nouns, nouns and senses]"""
    columns: dict[int, int] = {}
    cells = [(1.0, row, row) for row in range(len(nouns))]
    for row, noun in enumerate(nouns):
        near = {it: 1 / (1 + steps / _HALF_ALIKE_STEPS) for it, steps in noun.concepts.items()}
        length = math.hypot(*near.values())
        cells += [
            (weight * value / length, row, columns.setdefault(it, len(nouns) + len(columns)))
            for it, value in near.items()
        ]
    values, *places = zip(*cells, strict=True)
    return csr_array((values, places), dtype=np.float32)
