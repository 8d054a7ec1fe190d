"""MIMM's own word vectors, which make it independent of a collection's encoder."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, Self
from zlib import crc32

import marisa_trie
import numpy as np

from ingest_plugins.analysis import Word
from ingest_plugins.writing import stem
from mappings.fields import Floats, quantise, unit

UNKNOWN_ROWS = 1_024
"""Unknown words are hashed into rows of their own, so that two of them rarely look the same."""

_CACHED_WORDS = 50_000
_FAMILIAR = 0.72  # About 30 uses in a quarter of a million questions; common slips have 20.


class WordVectors:
    """A word's vector is the mean of the rows of its units."""

    def __init__(self, arrays: Mapping[str, Any]) -> None:
        self.arrays = {name: arrays[name] for name in ("units", "rarities", "levels", "steps")}
        self._units = marisa_trie.Trie().frombytes(arrays["units"].tobytes())
        self.rows_of = lru_cache(_CACHED_WORDS)(self._find_rows)
        self.vector_of = lru_cache(_CACHED_WORDS)(self._average)
        self._direction_of = lru_cache(_CACHED_WORDS)(lambda word: unit(self.vector_of(word)))
        self.rarity = lru_cache(_CACHED_WORDS)(self._rarity)

    @classmethod
    def from_units(
        cls, vectors: Mapping[str, Floats], counts: Mapping[str, int], unknown: Floats
    ) -> Self:
        trie = marisa_trie.Trie(sorted(vectors))
        names = [trie.restore_key(row) for row in range(len(trie))]
        seen = np.array([counts[name] for name in names] + [1] * len(unknown))
        return cls(
            {
                "units": np.frombuffer(trie.tobytes(), np.uint8),
                "rarities": (1 - np.log(seen) / np.log(seen.max() + 1)).astype(np.float16),
            }
            | _compressed(np.vstack([[vectors[name] for name in names], unknown]))
        )

    @property
    def dimensions(self) -> int:
        return int(self.arrays["levels"].shape[1])

    @property
    def table(self) -> Floats:
        """[rows, dimensions]"""
        table: Floats = self.arrays["levels"] * self.arrays["steps"]
        return table

    def with_table(self, table: Floats) -> Self:
        return type(self)(self.arrays | _compressed(table))

    def directions(self, words: Sequence[Word]) -> Floats:
        """Unit vectors, [words, dimensions]."""
        return np.array([*map(self._direction_of, words)])

    def is_familiar(self, word: Word) -> bool:
        """Seen too often to be a slip."""
        return self.rarity(word) < _FAMILIAR

    def _rarity(self, word: Word) -> float:
        """Among public questions: near 0 for the commonest word, 1 for one never seen."""
        return float(max(self.arrays["rarities"][row] for row in self.rows_of(word)))

    def _find_rows(self, word: Word) -> Sequence[int]:
        rows = [self._units[unit] for unit in units_of(word) if unit in self._units]
        return rows or [len(self._units) + crc32(word.term.encode()) % UNKNOWN_ROWS]

    def _average(self, word: Word) -> Floats:
        rows = self.rows_of(word)
        vector: Floats = (self.arrays["levels"][rows] * self.arrays["steps"][rows]).mean(axis=0)
        return vector


def units_of(word: Word) -> list[str]:
    """A Chinese word is itself and its characters. Any other is its stem."""
    if word.is_chinese:
        return [word.text, *word.text] if len(word.text) > 1 else [word.text]
    return [word.text if word.is_stop else stem(word.text)]


def _compressed(table: Floats) -> dict[str, Any]:
    steps = np.abs(table).max(axis=1, keepdims=True) / 127
    return {"levels": quantise(table), "steps": steps.astype(np.float32)}
