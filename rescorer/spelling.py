"""Mends typing slips, which an encoder reads as other words altogether."""

import re
from collections.abc import Iterable, Mapping, Sequence

from rapidfuzz.distance import OSA

from ingest_plugins.analysis import Analysis, Word
from rescorer.profiles import Phrasing, Profile
from rescorer.word_vectors import WordVectors

_LETTERS = re.compile(r"[^\W\d_]+")
_SHORTEST, _LONG = 4, 8  # In letters. A long word may hold two slips.
_PHRASINGS_READ = 20


def respelt_after(text: Analysis, other: Analysis, vectors: WordVectors) -> str:
    """With slips spelt as the other text spells them. Two unknown names are left to differ."""
    if not (slips := _unknown_words(text, vectors)):
        return text.text
    known = (word for word in other.words if _is_known(word, vectors))
    return _respelt(text.text, _corrections(slips, known))


def respelt_query(query: Phrasing, profiles: Sequence[Profile], vectors: WordVectors) -> str | None:
    """With slips spelt as the shortlist spells them; None if it has none."""
    slips = [
        word
        for word in _unknown_words(query.analysis, vectors)
        if not any(word.term in it.term_shares or word.term in it.context_terms for it in profiles)
    ]
    if not slips:
        return None
    texts = (
        text for it in profiles for text in (*it.phrasings[:_PHRASINGS_READ], it.context) if text
    )
    mended = _corrections(slips, (word for text in texts for word in text.analysis.words))
    return _respelt(query.analysis.text, mended) if mended else None


def _unknown_words(text: Analysis, vectors: WordVectors) -> list[Word]:
    return [
        word
        for word in text.words
        if len(word.text) >= _SHORTEST and word.text.isalpha() and not _is_known(word, vectors)
    ]


def _corrections(slips: Iterable[Word], words: Iterable[Word]) -> dict[str, str]:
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


def _respelt(text: str, mended: Mapping[str, str]) -> str:
    return _LETTERS.sub(lambda word: mended.get(word[0].lower(), word[0]), text)


def _is_known(word: Word, vectors: WordVectors) -> bool:
    return word.is_stop or word.is_chinese or bool(word.found) or vectors.is_familiar(word)
