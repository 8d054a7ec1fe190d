"""Finds two things that have swapped roles: from A to B, against from B to A."""

from collections.abc import Mapping
from itertools import combinations

from rapidfuzz.distance import Postfix, Prefix

from ingest_plugins.analysis import Analysis, Word
from ingest_plugins.function_words import STOP_WORDS
from ingest_plugins.writing import HAN

_MARKS = {
    word: mark
    for mark, words in {
        "<to>": "to into onto as 到 至 往 给 成 为 向 去 飞 "
        "转成 换成 转到 改成 转为 改为 转换成 翻译成",
        "<from>": "from 从 由",
        "<with>": "with 用",
        "<in>": "in on at 在",
        "<for>": "for",
        "<of>": "of",
        "<and>": "and or vs versus 和 与 跟 及 或 同 还是 或者",
        "<by>": "by 被",
        "<把>": "把",
    }.items()
    for word in words.split()
}
_PEOPLE = {"i": "i", "me": "i", "我": "我", "you": "you", "你": "你"}
_MOST_WORDS = 30

Places = Mapping[str, tuple[int, Word]]


def swapped_roles(first: Analysis, second: Analysis) -> str | None:
    if traded := _traded(_pieces(first), _pieces(second)):
        return f"{traded[0]} and {traded[1]} have swapped roles"
    one, other = _places(first), _places(second)
    shared = [key for key in one if key in other][:_MOST_WORDS]
    things = [key for key in shared if not key.startswith("<")]
    if [key for key in other if key in things] == things:
        ends = _same_order_other_roles(one, other, things)
    else:
        ends = None if ("<by>" in one) != ("<by>" in other) else _reversed(one, other, shared)
    return f"{one[ends[0]][1].text} and {one[ends[1]][1].text} have swapped roles" if ends else None


def _pieces(text: Analysis) -> list[str]:
    """Chinese by character, since a swap changes how it is cut."""
    words = text.words[:_MOST_WORDS]
    return [it for word in words for it in (word.text if word.is_chinese else [word.text])]


def _traded(one: list[str], other: list[str]) -> tuple[str, str] | None:
    """The texts are the same but that X, something, Y has become Y, something, X."""
    if one == other or sorted(one) != sorted(other):
        return None
    start, end = Prefix.similarity(one, other), len(one) - Postfix.similarity(one, other)
    one, other = one[start:end], other[start:end]
    for left, right in combinations(range(1, len(one)), 2):
        before, between, after = one[:left], one[left:right], one[right:]
        if other == after + between + before:
            if between == ["是"] or any(map(_names_nothing, (before, after))):
                return None
            joint = "" if HAN.match(before[0]) else " "
            words = [it for it in between if it not in ("a", "an", "the", "my")]
            is_symmetric = all(_MARKS.get(it) == "<and>" for it in words)
            is_symmetric |= _MARKS.get("".join(words)) == "<and>"
            return None if is_symmetric else (joint.join(before), joint.join(after))
    return None


def _names_nothing(pieces: list[str]) -> bool:
    return set(pieces) <= STOP_WORDS or "".join(pieces) in STOP_WORDS or pieces[0] in _MARKS


def _reversed(one: Places, other: Places, shared: list[str]) -> tuple[str, str] | None:
    """Two words that trade places around a third.

    Moving a phrase as a whole never reverses three words, so it is not taken for a swap.
    """
    for before, pivot, after in combinations(shared, 3):
        if other[before][0] > other[pivot][0] > other[after][0] and "<" not in before + after:
            is_joined = any(_is_between("<and>", before, after, it) for it in (one, other))
            if not is_joined and _PEOPLE.keys().isdisjoint([before, after]):
                return before, after
            if not is_joined and one.keys() == other.keys():
                return before, after
    return None


def _same_order_other_roles(
    one: Places, other: Places, things: list[str]
) -> tuple[str, str] | None:
    """Only the marks differ: "to A from B", or a passive with its nouns left where they were."""
    for before, after in combinations(things, 2):
        for mark, opposite in (("<to>", "<from>"), ("<把>", "<by>")):
            for own, rival in ((one, other), (other, one)):
                if _precedes(mark, after, own) and _precedes(opposite, after, rival):
                    return before, after
    return None


def _is_between(key: str, before: str, after: str, places: Places) -> bool:
    low, high = sorted([places[before][0], places[after][0]])
    return key in places and low < places[key][0] < high


def _precedes(mark: str, key: str, places: Places) -> bool:
    return mark in places and places[mark][0] + 1 == places[key][0]


def _places(text: Analysis) -> Places:
    """The last place of each content word, person and role mark, in order."""
    places: dict[str, tuple[int, Word]] = {}
    keys = (
        (_MARKS.get(it.text) or _PEOPLE.get(it.text) or (not it.is_stop and it.term), it)
        for it in text.words
    )
    for place, (key, word) in enumerate((key, word) for key, word in keys if key):
        places.pop(key, None)
        places[key] = place, word
    return places
