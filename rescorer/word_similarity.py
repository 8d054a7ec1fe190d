"""How alike two words are, by their spelling and by the lexicons."""

from collections.abc import Sequence

from rapidfuzz.distance import OSA

from ingest_plugins.analysis import Word
from mappings.fields import Floats

_ALPHA = 1.6  # The distance between concepts at which words are half alike, as usual for HowNet.
_SYNONYM_DISTANCE = 0.3  # Keeps synonyms just under the word itself.
_MISSPELT = 0.9

SYNONYMOUS = _ALPHA / (_ALPHA + _SYNONYM_DISTANCE)


def lexicon_similarity(first: Word, second: Word) -> float:
    """α / (α + d) for the nearest two senses, d steps apart; 0 if no lexicon relates them."""
    if first.term == second.term:
        return 1.0
    one, other = first.concepts, second.concepts
    if one.keys().isdisjoint(other.keys()):
        return (
            _MISSPELT if first.text[0] == second.text[0] and is_misspelling(first, second) else 0.0
        )
    distance = min([one[concept] + other[concept] for concept in one.keys() & other.keys()])
    return _ALPHA / (_ALPHA + max(distance, _SYNONYM_DISTANCE))


def is_misspelling(first: Word, second: Word) -> bool:
    """One slip apart, where the two are not both words in their own right."""
    return (
        (not first.found or not second.found)
        and len(first.text) + len(second.text) > 8
        and OSA.distance(first.text, second.text, score_cutoff=1) == 1
        and (first.text + second.text).isalpha()
    )


def fill_similarities(first: Sequence[Word], second: Sequence[Word], matrix: Floats) -> None:
    """Write the lexicon similarity of every two words into a matrix of zeros."""
    content = [(column, word) for column, word in enumerate(second) if not word.is_stop]
    stops = [(column, word) for column, word in enumerate(second) if word.is_stop]
    for row, word in enumerate(first):
        for column, other in stops if word.is_stop else content:
            if (
                alike := word.text == other.text
                if word.is_stop
                else lexicon_similarity(word, other)
            ):
                matrix[row, column] = alike
