"""Mends typing slips, which an encoder reads as other words altogether."""

import re
from collections.abc import Iterable, Mapping

from rapidfuzz.distance import OSA

from ingest_plugins.analysis import Analysis, Word
from rescorer.word_vectors import WordVectors

_LETTERS = re.compile(r"[^\W\d_]+")
_SHORTEST, _LONG = 4, 8  # In letters. A long word may hold two slips.


def unknown_words(text: Analysis, vectors: WordVectors) -> list[Word]:
    return [
        word
        for word in text.words
        if len(word.text) >= _SHORTEST and word.text.isalpha() and not _is_known(word, vectors)
    ]


def corrections(slips: Iterable[Word], words: Iterable[Word]) -> dict[str, str]:
    """For each slip, the nearest of these words; of equally near ones, the first."""
    spellings = list({word.text: None for word in words if word.text.isalpha()})
    mended = {}
    for slip in (word.text for word in slips):
        reach = 2 if len(slip) >= _LONG else 1
        alike = (it for it in spellings if it[0] == slip[0] and len(it) >= _SHORTEST)
        near = {it: OSA.distance(slip, it, score_cutoff=reach) for it in alike}
        if near and 0 < min(near.values()) <= reach:
            mended[slip] = min(near, key=near.__getitem__)
    return mended


def respelt(text: str, mended: Mapping[str, str]) -> str:
    return _LETTERS.sub(lambda word: mended.get(word[0].lower(), word[0]), text)


def respelt_after(text: Analysis, other: Analysis, vectors: WordVectors) -> str:
    """With slips spelt as the other text spells them. Two unknown names are left to differ."""
    if not (slips := unknown_words(text, vectors)):
        return text.text
    known = (word for word in other.words if _is_known(word, vectors))
    return respelt(text.text, corrections(slips, known))


def _is_known(word: Word, vectors: WordVectors) -> bool:
    return word.is_stop or word.is_chinese or bool(word.found) or vectors.is_familiar(word)
