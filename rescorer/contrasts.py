"""Small differences that make two look-alike questions different questions.

The comparer learns what each kind is worth, and gives them to users as its reasons.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from itertools import product

from ingest_plugins.analysis import Analysis, Word
from ingest_plugins.lexicons import Part
from rescorer.numbers import Numbers, numbers_of
from rescorer.opposites import OPPOSITE_CHARACTERS, Poles, poles_of
from rescorer.roles import swapped_roles
from rescorer.word_similarity import SYNONYMOUS, lexicon_similarity

_NEGATORS = frozenset({"not", "no", "never", "without", "unabl", "fail", "non", "nor", "nobodi"})
_EITHER_WAY = re.compile(
    r"\bor not\b|\bno\. |^(?:is|are|does|should|would)n't\b(?=.*\?)|"
    r", \w+n't (?:it|i|you|they|we|there)\W*$"
    r"|(.{1,2})[不没]\1|难道不|不是.*吗|[不没]\W*$",
    re.IGNORECASE,
)
_CHINESE_NEGATOR = re.compile(
    r"(?<![差对要])不(?!同(?![步意])|[错过少久仅管然动锈小好意])"
    r"|没(?!收)|无(?![线锡聊论限人])|未(?!来)|非(?![常洲])|失败|勿"
)
_NEGATIVE_PREFIX = re.compile(r"un|dis|de|in|im|il|ir|non")
_QUESTIONS = {
    kind: re.compile(pattern)
    for kind, pattern in {
        "how long": r"\bhow (?:long|soon|quickly|fast)\b|多久|多长时间|几天|多少天|多少时间",
        "how much": r"\bhow (?:much|many|often)\b"
        r"|\bwhat\b.*\b(?:price|cost|fee)s?\b|多少|多大|价格",
        "when": r"^\W*when\b(?!.*\b(?:how|why|what)\b)|\bwhat (?:time|day|date)\b"
        r"|[么啥]时[候间]|何时|几点|哪一?[天年]|几号|几时",
        "why": r"怎么(?:[这那]么|[还又老总]?[不没])|\bwhy\b|\bhow come\b"
        r"|\breasons?\b|\bwhat causes\b|为[什啥何]|怎么回事|咋回事|原因",
        "where": r"\bwhere\b|哪里|哪儿|在哪|去哪|什么地方",
        "who": r"\bwhom?\b|谁|什么人|哪些人",
        "how": r"\bhow\b|\bways? to\b|\bsteps\b|怎[么样]|如何|咋|方法|步骤|流程",
    }.items()
}
_SYMBOLS = re.compile(r"!=+|[<>=&|*+%$€£¥^~@]+|(?<![\w-])-+(?=\w)")
_MOST_WORDS = 60  # Bounds the work on a long text, which grows with the square.


class Kind(StrEnum):
    NEGATION = "negation"
    OPPOSITES = "opposites"
    NUMBERS = "numbers"
    ROLES = "roles"
    QUESTION = "question"
    NAMES = "names"


@dataclass(frozen=True, slots=True)
class Contrast:
    kind: Kind
    reason: str


class Traits:
    """What one text has that another could contrast with. Each is worked out on first use."""

    def __init__(self, text: Analysis) -> None:
        self.text = text

    @cached_property
    def numbers(self) -> Numbers:
        return numbers_of(self.text)

    @cached_property
    def poles(self) -> Poles:
        return poles_of(self.text)

    @cached_property
    def negations(self) -> int:
        english = sum(word.term in _NEGATORS for word in self.text.words)
        if not english and self.text.text.isascii():
            return 0
        plain = _EITHER_WAY.sub("", self.text.text)
        if english and plain != self.text.text:
            english -= 1
        return english + len(_CHINESE_NEGATOR.findall(plain))

    @cached_property
    def questions(self) -> list[str]:
        """What it asks. The "how" of "how long" is not a question of its own."""
        kinds, rest = [], self.text.text.lower()
        for kind, pattern in _QUESTIONS.items():
            rest, count = pattern.subn(" ", rest)
            kinds += [kind] if count else []
        return kinds

    @cached_property
    def content(self) -> Sequence[Word]:
        """Distinct content words, but for those that the traits above stand for."""
        words = {it.term: it for it in self.text.content_words if it.text not in self.numbers.words}
        return [word for term, word in words.items() if term not in _NEGATORS][:_MOST_WORDS]

    @cached_property
    def squeezed(self) -> str:
        """Without spaces or marks, to find a word that is cut differently here."""
        return "".join(word.text for word in self.text.words)

    @cached_property
    def letters(self) -> frozenset[str]:
        return frozenset(self.squeezed)

    @cached_property
    def symbols(self) -> list[str]:
        """Operators and currency signs, which words leave out."""
        return _SYMBOLS.findall(self.text.text)

    @cached_property
    def spelling(self) -> tuple[str, ...]:
        """Equal for texts that differ only in case, spacing or punctuation."""
        digits = re.findall(r"\d+", " ".join(word.text for word in self.text.words))
        return self.squeezed or self.text.text, *digits, *self.symbols

    @property
    def says_something(self) -> bool:
        return not all(word.is_stop for word in self.text.words)

    def is_name(self, word: Word) -> bool:
        if word.is_chinese:
            return word.part is Part.NOUN and len(word.text) > 1
        return not word.found or word.text in self._capitalised

    @cached_property
    def _capitalised(self) -> set[str]:
        return {it.lower() for it in re.findall(r"(?<![.?!] )(?<!^)\b\w*[A-Z]\w*", self.text.text)}


@dataclass(frozen=True, slots=True)
class Difference:
    contrasts: Sequence[Contrast]
    only_first: Sequence[Word]
    """Content words with no match in the other text, by spelling or by the lexicon."""
    only_second: Sequence[Word]


def difference(first: Traits, second: Traits) -> Difference:
    only = _unmatched(first, second), _unmatched(second, first)
    opposites = (
        opposites_in(first, second) or _antonyms(*only) or _opposite_characters(first, second)
    )
    negated = bool(first.negations) != bool(second.negations)
    reasons = {
        # "Not available" is "unavailable".
        Kind.NEGATION: "only one is negated" if negated and not opposites else None,
        Kind.OPPOSITES: None if negated else opposites,
        Kind.NUMBERS: numbers_against(first, second),
        Kind.ROLES: swapped_roles(first.text, second.text),
        Kind.QUESTION: _questions_against(first, second),
        Kind.NAMES: _against(
            [it.text for it in only[0] if first.is_name(it)],
            [it.text for it in only[1] if second.is_name(it)],
        )
        or _against(
            [it for it in first.symbols if it not in second.symbols],
            [it for it in second.symbols if it not in first.symbols],
        ),
    }
    return Difference([Contrast(kind, it) for kind, it in reasons.items() if it], *only)


def numbers_against(first: Traits, second: Traits) -> str | None:
    one, other = first.numbers.values, second.numbers.values
    return _against(
        [one[it] for it in one if it not in other], [other[it] for it in other if it not in one]
    )


def opposites_in(first: Traits, second: Traits) -> str | None:
    for (axis, side), expression in first.poles.items():
        opposite = axis, 1 - side
        if (
            opposite in second.poles
            and opposite not in first.poles
            and (axis, side) not in second.poles
        ):
            return f"{expression} is the opposite of {second.poles[opposite]}"
    return None


def _opposite_characters(first: Traits, second: Traits) -> str | None:
    """Single characters mean too many things to count unless little else differs."""
    one, other = first.letters - second.letters, second.letters - first.letters
    if len(one) + len(other) <= 4:
        for pair in product(sorted(one), sorted(other)):
            if frozenset(pair) in OPPOSITE_CHARACTERS:
                return f"{pair[0]} is the opposite of {pair[1]}"
    return None


def _against(one: Sequence[str], other: Sequence[str]) -> str | None:
    return f"{', '.join(one[:3])} against {', '.join(other[:3])}" if one and other else None


def _questions_against(first: Traits, second: Traits) -> str | None:
    if first.questions and second.questions and not {*first.questions} & {*second.questions}:
        return f"one asks {first.questions[0]}, the other {second.questions[0]}"
    return None


def _unmatched(own: Traits, other: Traits) -> list[Word]:
    terms = {word.term for word in other.text.words}
    same_way = {shown for pole, shown in own.poles.items() if pole in other.poles}
    agreed = {part for shown in same_way for part in shown.split()}
    return [
        word
        for word in own.content
        if word.term not in terms
        and word.text not in agreed
        and not (
            (word.is_chinese or len(word.text) > 3)
            and word.text in other.squeezed
            and not _is_prefixed(word, other.content)
        )
        and all(lexicon_similarity(word, it) < SYNONYMOUS for it in other.content)
    ]


def _is_prefixed(word: Word, others: Sequence[Word]) -> bool:
    return any(_negates(other, word) for other in others)


def _negates(word: Word, other: Word) -> bool:
    prefix = word.text.removesuffix(other.text)
    return len(other.text) > 2 and prefix != word.text and bool(_NEGATIVE_PREFIX.fullmatch(prefix))


def _antonyms(first: Sequence[Word], second: Sequence[Word]) -> str | None:
    for word in first:
        for other in second:
            listed = other.term in word.antonyms or word.term in other.antonyms
            if listed or _negates(word, other) or _negates(other, word):
                return f"{word.text} is the opposite of {other.text}"
    return None
