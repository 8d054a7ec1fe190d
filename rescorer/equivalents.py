"""Rewrites two texts so that what they say in two forms is said in one.

Models take an abbreviation, a homophone or a regional word for another thing. Once those are out
of the way, any difference that remains is more likely to matter.
"""

import re
from collections.abc import Iterator, Sequence

from rapidfuzz.distance import LCSseq, Levenshtein

from ingest_plugins.analysis import Analysis, Word
from ingest_plugins.lexicons import Part
from ingest_plugins.writing import HAN

_A_NOT_A = re.compile(f"({HAN.pattern}{{1,2}})不(?=\\1)")
_OPENING = re.compile(
    "^(?:(?:你好|您好|大家好|求助|求问)[,!: ]+|(?:请问|请教|想问)(?:一?下)?(?:大家|各位)?[,: ]*|"
    "跪求|急求|(?:各位|哪位|求)(?:大神|大佬|高手)们?(?:知道)?[,: ]*|有?谁知道|有(?:没有)?人知道)+"
)
_CLOSING = re.compile(
    "(?<=[,。?!、~ ])(?:谢谢|多谢|感谢|拜托|急+|在线等|求(?:解答?|助|教|告知|指点|帮忙))"
    "(?:大家|各位|大神|[你您了啦啊])*[,。?!、~ ]*$"
)
_SMALL_WORDS = frozenset({"of", "on", "and", "the", "for"})
_MOST_WORDS = 40
_SHORTEST_CORE = 4
_MOST_SENSES = 2  # Words with more senses are synonyms only some of the time.


def as_yes_or_no(text: str) -> str:
    """能不能退 as 能退吗."""
    plain = text if text.isascii() else _A_NOT_A.sub("", text)
    return text if plain == text else plain.rstrip("?。!吗呢啊 ") + "吗"


def without_courtesies(text: str) -> str:
    """On a Chinese forum they can be half of a question, and make unlike questions look alike."""
    if text.isascii():
        return text
    core = _OPENING.sub("", text)
    while (shorter := _CLOSING.sub("", core)) != core:
        core = shorter
    return (
        core.rstrip(",、 ") if core != text and len(HAN.findall(core)) >= _SHORTEST_CORE else text
    )


def in_one_form(first: Analysis, second: Analysis) -> tuple[str, str]:
    """The same whichever text comes first."""
    if first.text > second.text:
        return in_one_form(second, first)[::-1]
    one, other = _without_homophones(first, second)
    only = _only_in(first, second), _only_in(second, first)
    for old, new in (*_abbreviations(only[0], second), *_synonyms(*only)):
        one = _replaced(one, old, new)
    for old, new in _abbreviations(only[1], first):
        other = _replaced(other, old, new)
    return one, other


def _only_in(text: Analysis, other: Analysis) -> list[Word]:
    terms = {word.term for word in other.words}
    return [word for word in text.content_words[:_MOST_WORDS] if word.term not in terms]


def _abbreviations(words: Sequence[Word], other: Analysis) -> Iterator[tuple[str, str]]:
    others = other.words[:_MOST_WORDS]
    initials = "".join(
        [it.text[0] if not it.is_stop or it.text in _SMALL_WORDS else " " for it in others]
    )
    for word in words:
        short = word.text
        if word.is_chinese:
            yield from ((short, it.text) for it in others if _is_shortened(it.text, short))
        elif 2 + bool(word.found) <= len(short) <= 5 and (start := initials.find(short)) >= 0:
            yield short, " ".join(it.text for it in others[start : start + len(short)])


def _is_shortened(long: str, short: str) -> bool:
    """工行 for 工商银行, but not 中国 for 中国银行."""
    is_apt = len(long) >= len(short) + 2 >= 4 and long[0] == short[0] and short not in long
    return is_apt and LCSseq.similarity(long, short) == len(short)


def _synonyms(first: Sequence[Word], second: Sequence[Word]) -> Iterator[tuple[str, str]]:
    """Two names for one thing, such as aubergine and eggplant."""
    others = [(word, _few_senses(word)) for word in second]
    for word in first:
        own = _few_senses(word)
        yield from ((word.text, other.text) for other, theirs in others if own & theirs)


def _few_senses(word: Word) -> set[int]:
    if word.part is not Part.NOUN:
        return set()
    senses = {concept for concept, steps in word.concepts.items() if steps == 0}
    return senses if len(senses) <= _MOST_SENSES else set()


def _without_homophones(first: Analysis, second: Analysis) -> tuple[str, str]:
    """A wrong character of the same sound breaks a word; the text that has the word is right."""
    one, other = first.text, second.text
    if one.isascii() or max(len(one), len(other)) > 2 * _MOST_WORDS:
        return one, other
    changes = [it for it in Levenshtein.editops(one, other) if it.tag == "replace"]
    for change in changes if len(changes) <= 3 else ():
        own, rival = one[change.src_pos], other[change.dest_pos]
        fits = _word_length(own, first), _word_length(rival, second)
        if fits[0] != fits[1] and min(fits) == 1 and _sound_alike(own, rival):
            if fits[0] == 1:
                one = one[: change.src_pos] + rival + one[change.src_pos + 1 :]
            else:
                other = other[: change.dest_pos] + own + other[change.dest_pos + 1 :]
    return one, other


def _word_length(character: str, text: Analysis) -> int:
    return max(
        (len(it.text) for it in text.words if it.is_chinese and character in it.text), default=0
    )


def _sound_alike(first: str, second: str) -> bool:
    from pypinyin import lazy_pinyin

    is_trade = {first, second} == {"买", "卖"}  # Opposites that differ only in tone.
    return not is_trade and lazy_pinyin(first) == lazy_pinyin(second)


def _replaced(text: str, old: str, new: str) -> str:
    if HAN.match(old):
        return text.replace(old, new, 1)
    return re.sub(rf"(?<![a-z]){re.escape(old)}(?![a-z])", lambda _: new, text, flags=re.IGNORECASE)
