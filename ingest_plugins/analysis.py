"""Text to words, once for each text, for every plugin and the second stage to share.

Chinese is cut by jieba. English parts of speech and concepts come from NLTK's WordNet by way of a
compiled table, because a word's commonest use is all that the methods here need, and NLTK's
tagger and reader would cost more than the encoder does.
"""

import re
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache, partial
from pathlib import Path
from typing import Any, Self

import orjson

from ingest_plugins.function_words import PRONOUNS, STOP_WORDS
from ingest_plugins.lexicons import (
    CHINESE_LEXICONS,
    Part,
    Relation,
    Table,
    chinese_parts,
    load_table,
)
from ingest_plugins.resources import Resources
from ingest_plugins.writing import HAN, HAN_RANGES, fold, stem, stem_key
from mappings.manifest import Synonyms

VERSION = 1
"""Part of every fingerprint. Raise it when a text could be analysed differently."""

_LETTER = rf"[^\W_{HAN_RANGES}]"
# Versions, amounts and names such as C++ stay whole.
_WORD = re.compile(rf"[{HAN_RANGES}]+|{_LETTER}+(?:(?<=\d)\.\d+)*(?:(?:\+\+|#)(?!{_LETTER}))?")
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}(?!\d))")
_CONTRACTION = re.compile(
    r"\b(?:(can)(?:not|'?t)|(wo)n'?t|(is|are|was|were|do|does|did|has|have|had|could|would|should)"
    r"n'?t)\b|(?<=\w)'(?:s|m|re|ve|ll|d)\b"
)
_SUBJECTS = ("what", "where", "how", "who", "when", "there", "that", "it", "i", "you", "we", "they")
_VERBS = {"'s": " is", "'m": " am", "'re": " are"}
_LONGEST_WORD = 64
_CACHED_WORDS = 100_000
_CONCEPTS_A_LEXICON = 1 << 24


@dataclass(frozen=True, eq=False)
class Word:
    text: str
    """In lower case."""
    term: str
    """The same for all inflections of the word."""
    part: Part
    is_stop: bool
    is_chinese: bool
    found: Sequence[tuple[int, Table, int]]
    """Where the word or its base form stands: a lexicon's place, its table, a number in it."""

    @cached_property
    def concepts(self) -> Mapping[int, int]:
        """Its senses and their near ancestors in every lexicon, with the steps up to each."""
        return {
            place * _CONCEPTS_A_LEXICON + concept: steps
            for place, table, number in self.found
            for concept, steps in table.concepts(number).items()
        }

    @cached_property
    def antonyms(self) -> Sequence[str]:
        return self.related(Relation.ANTONYMS)

    def related(self, relation: Relation) -> list[str]:
        """As terms."""
        words = (
            word for _, table, number in self.found for word in table.related(number, relation)
        )
        return list(dict.fromkeys(map(stem, words)))


@dataclass(frozen=True, slots=True, eq=False)
class Analysis:
    text: str
    """Folded, with the user's synonyms spelt one way: what the encoder reads."""
    words: tuple[Word, ...]

    @property
    def content_words(self) -> list[Word]:
        return [word for word in self.words if not word.is_stop]


class Analyser:
    """Lexicons load when a word of their language is first met."""

    def __init__(
        self,
        resources: Resources,
        lexicons: Mapping[str, Callable[[], Table]],
        synonyms: Synonyms = (),
    ) -> None:
        self._resources = resources
        self._lexicons = {name: cache(load) for name, load in lexicons.items()}
        self._parts = cache(lambda: chinese_parts(resources))
        self._spellings = _spellings(synonyms)
        self._synonym = _any_of(self._spellings) if self._spellings else None
        self.word = lru_cache(_CACHED_WORDS)(self._look_up)

    @classmethod
    def on_host(
        cls, resources: Resources, digests: Mapping[str, str], synonyms: Synonyms = ()
    ) -> Self:
        """Over `available_lexicons`, which need no fetching from a collection."""
        tables = {name: partial(load_table, it, resources, bytes) for name, it in digests.items()}
        return cls(resources, tables, synonyms)

    def prepare(self, text: str) -> str:
        """The `text` of this text's analysis, at a fraction of the cost."""
        text = fold(text)
        if self._synonym:
            return self._synonym.sub(lambda it: self._spellings.get(it[0].lower(), it[0]), text)
        return text

    def analyse(self, text: str) -> Analysis:
        return self.split(self.prepare(text))

    def split(self, prepared: str) -> Analysis:
        plain = _THOUSANDS.sub("", _CONTRACTION.sub(_expanded, prepared.lower()))
        pieces = _WORD.findall(plain)
        if not plain.isascii():
            pieces = [word for piece in pieces for word in self._cut(piece)]
        return Analysis(prepared, tuple(self.word(piece[:_LONGEST_WORD]) for piece in pieces))

    def _cut(self, piece: str) -> Sequence[str]:
        if not HAN.match(piece):
            return (piece,)
        # The HMM guesses at new words, differently in each sentence, and takes most of the time.
        words: list[str] = _segmenter(self._resources).lcut(piece, HMM=False)
        return words

    def _look_up(self, text: str) -> Word:
        is_chinese, is_stop = bool(HAN.match(text)), text in STOP_WORDS
        names = () if is_stop else CHINESE_LEXICONS if is_chinese else ("wordnet",)
        found = []
        for place, name in enumerate(names, start=is_chinese):
            if table := name in self._lexicons and self._lexicons[name]():
                numbers = [table.find(text)]
                if numbers[0] is None or text.endswith(("ed", "ing", "s")):
                    numbers.append(table.find(stem_key(text)))
                found += [(place, table, it) for it in dict.fromkeys(numbers) if it is not None]

        term, part = text, Part.NOUN  # A word that no lexicon has is most often a name.
        if is_stop:
            part = Part.PRONOUN if text in PRONOUNS else Part.OTHER
        elif any(map(str.isdigit, text)):
            part = Part.NUMBER
        elif is_chinese:
            number = self._parts().find(text)
            part = part if number is None else self._parts().part(number)
        elif found:
            _, table, number = found[0]
            term, part = stem(table.word(number)), table.part(number)
        else:
            term = stem(text)
        return Word(text, term, part, is_stop, is_chinese, found)


def _expanded(contraction: re.Match[str]) -> str:
    verb = contraction[1] or contraction[3] or (contraction[2] and "will")
    if verb:
        return f"{verb} not"
    if contraction.string.endswith(_SUBJECTS, 0, contraction.start()):
        return _VERBS.get(contraction[0], "")
    return ""


def _spellings(synonyms: Synonyms) -> dict[str, str]:
    """Each synonym to the longest of its group, which tells the encoder the most."""
    groups = [[fold(synonym) for synonym in group] for group in synonyms]
    return {synonym.lower(): max(group, key=len) for group in groups for synonym in group}


def _any_of(phrases: Mapping[str, str]) -> re.Pattern[str]:
    def whole(phrase: str) -> str:
        before = "" if HAN.match(phrase[0]) else f"(?<!{_LETTER})"
        after = "" if HAN.match(phrase[-1]) else f"(?!{_LETTER})"
        return before + re.escape(phrase) + after

    return re.compile("|".join(map(whole, sorted(phrases, key=len, reverse=True))), re.IGNORECASE)


@cache
def _segmenter(resources: Resources) -> Any:
    with warnings.catch_warnings(action="ignore"):
        import jieba

    segmenter = jieba.Tokenizer()

    def compile_into(folder: Path) -> None:
        counts = segmenter.gen_pfdict(segmenter.get_dict_file())
        (folder / "counts.json").write_bytes(orjson.dumps(counts))

    # Its own cache is a file in the shared /tmp, and several times slower to load.
    folder = resources.compiled(f"jieba-{jieba.__version__}", compile_into)
    segmenter.FREQ, segmenter.total = orjson.loads((folder / "counts.json").read_bytes())
    segmenter.initialized = True
    return segmenter
