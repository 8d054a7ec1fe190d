"""The numbers, amounts, versions and codes in a text, however they are written."""

import contextlib
import re
from collections.abc import Iterator
from dataclasses import dataclass

from ingest_plugins.analysis import Analysis

_CARDINALS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_NAMES = {
    **{name: value for value, name in enumerate(_CARDINALS.split())},
    **{name: value for value, name in enumerate(_ORDINALS.split(), 1)},
    **{name: 10 * value for value, name in enumerate(_TENS.split(), 2)},
    "twice": 2,
    "dozen": 12,
}
_SCALES = {"hundred": 100, "thousand": 1_000, "million": 1_000_000}
_MULTIPLES = _SCALES | {"k": 1_000, "百": 100, "千": 1_000, "万": 10_000}
# Each line is one kind of amount: names of a unit, then its size in the line's first unit.
_UNIT_SIZES = """
second sec 秒 1 | minute min 分钟 60 | hour hr 小时 3600 | day 天 86400 | week 周 星期 604800
month 个月 1 | year yr 年 12
mg 毫克 1 | g gram 克 1000 | 斤 500000 | kg kilo 公斤 千克 1000000
ml 毫升 1 | litre liter 升 1000
mm 毫米 1 | cm 厘米 10 | metre meter 米 1000 | km 公里 1000000
kb 1 | mb 1000 | gb 1000000 | tb 1000000000
"""
_UNITS = {
    name: (kind, int(size))
    for kind, line in enumerate(_UNIT_SIZES.strip().splitlines())
    for *names, size in map(str.split, line.split("|"))
    for name in names
}

_DIGITS = re.compile(
    r"(\d+(?:,\d{3}(?!\d))*(?:\.\d+)*)(?::00)?(?:\s?(k\b|[万千百]|hundred|thousand|million))?"
)
_NAME = "|".join(sorted(_NAMES, key=len, reverse=True))
_SPELT = re.compile(rf"\b(?:{_NAME})(?:[ -](?:{_NAME})| (?:{'|'.join(_SCALES)})(?: and\b)?)*\b")
_CHINESE = re.compile(r"[零一二两三四五六七八九十][零一二两三四五六七八九十百千万亿]*")
_UNIT = re.compile(rf"[ 个-]??({'|'.join(sorted(_UNITS, key=len, reverse=True))})s?(?![a-z])")
_AFTERNOON = re.compile(r" ?pm\b")


@dataclass(frozen=True, slots=True)
class Numbers:
    values: dict[str, str]
    """From one spelling of each number or amount to the text's own."""
    words: frozenset[str]
    """The text's words that only spell them."""


def numbers_of(text: Analysis) -> Numbers:
    lowered, values = text.text.lower(), {}
    for value, found in _found(lowered):
        start, end = found.span()
        if value.count(".") <= 1 and (unit := _UNIT.match(lowered, end)):
            kind, size = _UNITS[unit[1]]
            value, end = f"{float(value) * size:.12g} of kind {kind}", unit.end()
        elif len(value) <= 2 and (afternoon := _AFTERNOON.match(lowered, end)):
            value, end = str(int(value) % 12 + 12), afternoon.end()
        values[value] = lowered[start:end]
    spelt = " ".join(values.values())
    pieces = set(re.findall(r"\w+", spelt))
    words = (
        word.text
        for word in (text.words if values else ())
        if word.text[0].isdigit() or word.text in pieces or (word.is_chinese and word.text in spelt)
    )
    return Numbers(values, frozenset(words))


def _found(text: str) -> Iterator[tuple[str, re.Match[str]]]:
    for found in _DIGITS.finditer(text):
        digits = found[1].replace(",", "")
        if digits.count(".") <= 1 and found[2]:
            digits = f"{float(digits) * _MULTIPLES[found[2]]:.0f}"
        yield re.sub(r"(\.0+)+$|^0+(?=\d)", "", digits), found

    for found in _SPELT.finditer(text):
        total = 0
        for name in re.split("[ -]", found[0]):
            scaled = total % 1_000 if name == "hundred" else total
            total += _NAMES.get(name, 0) + scaled * (_SCALES.get(name, 1) - 1)
        if found[0] != "second" or not text[: found.start()].rstrip(" -")[-1:].isdigit():
            yield str(total), found

    for found in () if text.isascii() else _CHINESE.finditer(text):
        import cn2an

        with contextlib.suppress(ValueError, KeyError):  # Such as 一两, "one or two".
            yield f"{cn2an.cn2an(found[0], 'smart'):.0f}", found
