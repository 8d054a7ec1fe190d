"""What the comparer sees of two texts, besides MIMM and the encoder. Symmetric throughout."""

import math
from collections.abc import Sequence
from operator import mul

from rapidfuzz.distance import Indel, LCSseq

from ingest_plugins.analysis import Word
from ingest_plugins.lexicons import Part
from rescorer.contrasts import Difference, Kind, Traits
from rescorer.word_similarity import lexicon_similarity
from rescorer.word_vectors import WordVectors

_SIDE = (
    "words", "left over", "left over share", "left over rarity", "left over nouns",
    "left over verbs", "left over names", "farthest left over", "left over distance",
    "characters missing", "numbers missing", "stop words missing",
)  # fmt: skip
PAIR_FEATURES = (
    *Kind,
    *("chinese", "same question word", "both negated", "same numbers", "same first word"),
    *("same last word", "character likeness", "word order", "shared rarity", "kin"),
    *("one word replaced", "one name replaced", "nothing left over"),
    *(f"{bound} {name}" for bound in ("least", "most") for name in _SIDE),
)


def pair_features(
    first: Traits, second: Traits, found: Difference, vectors: WordVectors
) -> list[float]:
    kinds = {contrast.kind for contrast in found.contrasts}
    terms = [[word.term for word in it.text.words] or [""] for it in (first, second)]
    shared = set(terms[0]) & set(terms[1])
    rarities = {it.term: vectors.rarity(it) for it in (*first.content, *second.content)}
    sides = (
        _side(first, second, found.only_first, vectors),
        _side(second, first, found.only_second, vectors),
    )
    # Left-over words of one kind, such as two countries, are alternatives rather than rewordings.
    kin = (
        lexicon_similarity(one, other) for one in found.only_first for other in found.only_second
    )
    return [
        *(kind in kinds for kind in Kind),
        any(word.is_chinese for it in (first, second) for word in it.text.words),
        first.questions[:1] == second.questions[:1],
        bool(first.negations and second.negations),
        bool(first.numbers.values.keys() & second.numbers.values.keys()),
        terms[0][0] == terms[1][0],
        terms[0][-1] == terms[1][-1],
        Indel.normalized_similarity(first.squeezed, second.squeezed),
        min(LCSseq.similarity(*terms) / max(len(shared), 1), 1),
        math.log1p(sum(rarities.get(term, 0) for term in shared)),
        max(kin, default=0),
        is_replaced := len(found.only_first) == len(found.only_second) == 1,
        is_replaced and Kind.NAMES in kinds,
        not found.only_first and not found.only_second and not kinds,
        *map(min, *sides),
        *map(max, *sides),
    ]


def _side(
    own: Traits, other: Traits, left_over: Sequence[Word], vectors: WordVectors
) -> list[float]:
    rarities = [vectors.rarity(word) for word in left_over]
    distances = [1.0] * len(left_over)
    if left_over and other.content:
        cosines = vectors.directions(left_over) @ vectors.directions(other.content).T
        distances = (1 - cosines.max(axis=1)).tolist()
    stops = [{it.text for it in side.text.words if it.is_stop} for side in (own, other)]
    return [
        math.log1p(len(own.text.words)),
        math.log1p(len(left_over)),
        sum(rarities) / (sum(map(vectors.rarity, own.content)) + 1e-6),
        max(rarities, default=0),
        math.log1p(sum(word.part is Part.NOUN for word in left_over)),
        math.log1p(sum(word.part is Part.VERB for word in left_over)),
        any(map(own.is_name, left_over)),
        max(distances, default=0),
        math.log1p(max(sum(map(mul, rarities, distances)), 0)),
        len(own.letters - other.letters) / max(len(own.letters), 1),
        bool(own.numbers.values.keys() - other.numbers.values.keys()),
        math.log1p(len(stops[0] - stops[1])),
    ]
