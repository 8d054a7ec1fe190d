"""The numbers, versions and codes in a text, however they are written."""

import contextlib
import re
from dataclasses import dataclass

from ingest_plugins.analysis import Analysis

_DIGITS = re.compile(
    r"(\d+(?:,\d{3}(?!\d))*(?:\.\d+)*)(?::00)?(?:\s?(k\b|[万千百]|thousand|million))?"
)
_CHINESE = re.compile(r"[零一二两三四五六七八九十][零一二两三四五六七八九十百千万亿]*")
_MULTIPLES = {"k": 1e3, "thousand": 1e3, "million": 1e6, "百": 100, "千": 1e3, "万": 1e4}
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


@dataclass(frozen=True, slots=True)
class Numbers:
    values: dict[str, str]
    """From one spelling of each number to the text's own."""
    words: frozenset[str]
    """The text's words that only spell numbers."""


def numbers_of(text: Analysis) -> Numbers:
    values = {}
    for found in _DIGITS.finditer(text.text.lower()):
        digits = found[1].replace(",", "")
        if digits.count(".") <= 1 and found[2]:
            digits = f"{float(digits) * _MULTIPLES[found[2]]:.0f}"
        values[re.sub(r"(\.0+)+$|^0+(?=\d)", "", digits)] = found[0]
    words = {word.text for word in text.words if word.text[0].isdigit()}

    total, spelt = 0, list[str]()
    for name in [*(word.text for word in text.words), ""]:
        if name in _NAMES or (spelt and name in _SCALES):
            rest = total % (1_000 if name == "hundred" else 10**9)
            total += _NAMES[name] if name in _NAMES else rest * (_SCALES[name] - 1)
            spelt.append(name)
        elif spelt and not (name == "and" and spelt[-1] in _SCALES):
            values[str(total)] = " ".join(spelt)
            words.update(spelt)
            total, spelt = 0, []

    for numeral in () if text.text.isascii() else _CHINESE.findall(text.text):
        import cn2an

        with contextlib.suppress(ValueError, KeyError):  # Such as 一两, "one or two".
            values[f"{cn2an.cn2an(numeral, 'smart'):.0f}"] = numeral
        words.update(word.text for word in text.words if _CHINESE.fullmatch(word.text))
    return Numbers(values, frozenset(words))
