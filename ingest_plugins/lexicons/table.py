"""A lexicon compiled into arrays that load in milliseconds. Every lexicon has this one form."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum, StrEnum
from itertools import chain
from typing import Any

import marisa_trie
import numpy as np
from safetensors.numpy import load, save

MOST_RELATED = 5  # Words kept for each relation, and so the largest t of semantic MinHash.
_MOST_SENSES = 4  # Rarer senses link words that a reader would call unrelated.
_STEPS_UP = 2  # Concepts further apart than twice this count as unrelated.


class Part(IntEnum):
    """Parts of speech, as coarse as MIMM's weights and WMF-LDA's filter need them."""

    OTHER = 0
    NOUN = 1
    VERB = 2
    ADJECTIVE = 3
    ADVERB = 4
    PRONOUN = 5
    NUMBER = 6


class Relation(StrEnum):
    SYNONYMS = "synonyms"
    HYPERNYMS = "hypernyms"
    HYPONYMS = "hyponyms"
    ANTONYMS = "antonyms"


@dataclass(slots=True)
class Draft:
    """A lexicon as its reader gathers it. Concepts form a forest; lists go commonest first."""

    parts: dict[str, Part] = field(default_factory=dict)
    senses: dict[str, list[str]] = field(default_factory=dict)
    parents: dict[str, str] = field(default_factory=dict)
    antonyms: dict[str, list[str]] = field(default_factory=dict)
    base_forms: dict[str, str] = field(default_factory=dict)
    """From other keys that find a word, such as an irregular form, to that word."""

    def compile(self) -> bytes:
        trie = marisa_trie.Trie(sorted({*self.parts, *self.senses, *self.base_forms}))
        words = [trie.restore_key(number) for number in range(len(trie))]
        numbers = {word: number for number, word in enumerate(words)}
        named = {*self.parents, *self.parents.values(), *chain(*self.senses.values())}
        concepts = {name: number for number, name in enumerate(sorted(named))}
        arrays = {
            "words": np.frombuffer(trie.tobytes(), np.uint8),
            "parts": np.array([self.parts.get(word, Part.OTHER) for word in words], np.uint8),
        }
        if self.senses:
            bases = [numbers[self.base_forms.get(word, word)] for word in words]
            parents = [concepts.get(self.parents.get(name, ""), -1) for name in concepts]
            arrays |= {"bases": np.array(bases, np.int32), "parents": np.array(parents, np.int32)}
            senses = {word: names[:_MOST_SENSES] for word, names in self.senses.items()}
            arrays |= _ragged("senses", words, senses, concepts)
            for relation, related in self._relations().items():
                arrays |= _ragged(relation, words, related, numbers)
        return save(arrays)

    def _relations(self) -> dict[Relation, dict[str, list[str]]]:
        members: dict[str, list[str]] = {}
        below: dict[str, list[str]] = {}
        for rank in range(_MOST_SENSES):  # Words that mostly mean a concept come first in it.
            for word, names in self.senses.items():
                for name in names[rank : rank + 1]:
                    members.setdefault(name, []).append(word)
        for name, parent in self.parents.items():
            below.setdefault(parent, []).extend(members.get(name, [])[:1])
        above = {name: members.get(parent, []) for name, parent in self.parents.items()}

        def through(words_of: Mapping[str, list[str]]) -> dict[str, list[str]]:
            return {
                word: _first_others(word, (words_of.get(name, ()) for name in names[:_MOST_SENSES]))
                for word, names in self.senses.items()
            }

        return {
            Relation.SYNONYMS: through(members),
            Relation.HYPERNYMS: through(above),
            Relation.HYPONYMS: through(below),
            Relation.ANTONYMS: {
                word: _first_others(word, [others]) for word, others in self.antonyms.items()
            },
        }


class Table:
    """A compiled lexicon. Words are looked up once, by `find`, and then go by number."""

    def __init__(self, compiled: bytes) -> None:
        self._arrays = load(compiled)
        self._words = marisa_trie.Trie().frombytes(self._arrays["words"].tobytes())

    def find(self, key: str) -> int | None:
        number: int | None = self._words.get(key)
        if number is None or "bases" not in self._arrays:
            return number
        return int(self._arrays["bases"][number])

    def word(self, number: int) -> str:
        return str(self._words.restore_key(number))

    def part(self, number: int) -> Part:
        return Part(self._arrays["parts"][number])

    def related(self, number: int, relation: Relation) -> list[str]:
        return [self.word(other) for other in self._row(relation, number)]

    def concepts(self, number: int) -> dict[int, int]:
        """The word's senses and their near ancestors, each with its steps up from the word."""
        steps: dict[int, int] = {}
        level = self._row("senses", number)
        for step in range(_STEPS_UP + 1):
            level = [concept for concept in level if concept >= 0 and concept not in steps]
            steps |= dict.fromkeys(level, step)
            level = self._arrays["parents"][level].tolist()
        return steps

    def _row(self, name: str, number: int) -> list[int]:
        start, end = self._arrays[f"{name}.starts"][number : number + 2]
        row: list[int] = self._arrays[name][start:end].tolist()
        return row


def _first_others(word: str, groups: Iterable[Sequence[str]]) -> list[str]:
    found = dict.fromkeys(chain.from_iterable(group[: MOST_RELATED + 1] for group in groups))
    return [other for other in found if other != word][:MOST_RELATED]


def _ragged(
    name: str, words: list[str], lists: Mapping[str, list[str]], numbers: Mapping[str, int]
) -> dict[str, Any]:
    rows = [[numbers[item] for item in lists.get(word, ()) if item in numbers] for word in words]
    return {
        str(name): np.fromiter(chain.from_iterable(rows), np.int32),
        f"{name}.starts": np.cumsum([0, *map(len, rows)], dtype=np.int32),
    }
