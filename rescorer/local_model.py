"""A classifier that is fitted anew for each query, on the phrasings of its shortlist.

Kernel ridge regression over the nearest few hundred phrasings is as accurate as a classifier
trained on the whole collection. It stores nothing, so an entry competes fairly as soon as it is
added, and its cost does not grow with the collection.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Indel

from mappings.fields import Floats
from rescorer.profiles import GRAM_COLUMNS, WORD_COLUMNS, Phrasing, Profile

# Chosen on slices held out of the train splits of Banking77 and CLINC150.
_SUPPORT = 360
_CROWDING = 0.05  # Keeps one entry's phrasings from filling the support.
_SHARPNESS = 2.0
_LEXICAL_WEIGHT = 0.15
_RIDGE = 0.08

_ALLIED_QUESTIONS, _ALLIED_ANSWERS = 0.7, 0.95
_LONG_ANSWER_BYTES, _ANSWER_START = 150, 1_000


@dataclass(frozen=True, slots=True, eq=False)
class LocalScores:
    """Each for every entry of the shortlist."""

    by_meaning: Floats
    by_meaning_and_words: Floats
    best_grams: Floats
    best_words: Floats
    crowding: Floats
    """How near the entry is to its rivals. One that is near everything proves little."""


def local_scores(
    query: Phrasing,
    vector: Floats,
    profiles: Sequence[Profile],
    ordered: Sequence[NDArray[np.intp]],
    cosines: Sequence[Floats],
    scale: Callable[[Floats], Floats],
) -> LocalScores:
    """`ordered` has each entry's phrasings, nearest first, and `cosines` their cosines."""
    priorities = [it - _CROWDING * np.log1p(np.arange(len(it))) for it in cosines]
    least = np.sort(np.concatenate(priorities))[-_SUPPORT:][0]
    chosen = [
        rows[: min(max((it >= least).sum(), 1), _SUPPORT // 2)]
        for rows, it in zip(ordered, priorities, strict=True)
    ]
    sizes = np.array([len(rows) for rows in chosen])
    starts = np.cumsum(sizes) - sizes

    # The query goes last, so that each kernel's last row holds its similarities.
    texts = [
        it.phrasings[row]
        for it, rows in zip(profiles, chosen, strict=True)
        for row in rows.tolist()
    ]
    texts.append(query)
    vectors = np.vstack(
        [*(it.vectors[rows] for it, rows in zip(profiles, chosen, strict=True)), vector]
    )
    likeness = scale(vectors @ vectors.T)
    meaning = np.exp(_SHARPNESS * (likeness - 1))
    between = likeness[np.ix_(starts, starts)]
    np.fill_diagonal(meaning, 1)
    grams = _cosines([text.gram_columns for text in texts], GRAM_COLUMNS)
    words = _cosines([text.word_columns for text in texts], WORD_COLUMNS)

    allies = _allies(profiles, between)

    def regress(kernel: Floats) -> Floats:
        known = kernel[:-1, :-1] + _RIDGE * np.eye(len(kernel) - 1, dtype=np.float32)
        own = np.add.reduceat(np.linalg.solve(known, kernel[-1, :-1]), starts)
        return np.asarray(allies @ own, np.float32)

    return LocalScores(
        regress(meaning),
        regress(meaning + _LEXICAL_WEIGHT * (grams + words)),
        np.maximum.reduceat(grams[-1, :-1], starts),
        np.maximum.reduceat(words[-1, :-1], starts),
        (between * ~allies).sum(axis=1)
        / np.where(allies.all(axis=1), np.nan, (~allies).sum(axis=1)),
    )


def _allies(profiles: Sequence[Profile], between: Floats) -> NDArray[np.bool_]:
    """Which entries are copies of each other. They would split their score, and lose to a third."""
    allies = np.eye(len(profiles), dtype=bool)
    for one, other in np.argwhere(np.triu(between > _ALLIED_QUESTIONS, 1)).tolist():
        answers = (profiles[it].answer[:_ANSWER_START] for it in (one, other))
        allies[one, other] = allies[other, one] = _is_copy(*answers)
    return allies


def _is_copy(first: str, second: str) -> bool:
    """Short answers that differ at all differ in what matters: a price, a date."""
    if min(len(first.encode()), len(second.encode())) < _LONG_ANSWER_BYTES:
        return bool(first) and first == second
    return Indel.normalized_similarity(first, second) > _ALLIED_ANSWERS


def _cosines(columns: Sequence[NDArray[np.int16]], width: int) -> Floats:
    sizes = np.array([len(it) for it in columns])
    rows = np.zeros((len(columns), width), np.float32)
    rows[np.repeat(np.arange(len(columns)), sizes), np.concatenate(columns)] = np.repeat(
        np.maximum(sizes, 1) ** -0.5, sizes
    )
    cosines: Floats = rows @ rows.T
    return cosines
