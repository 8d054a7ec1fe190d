"""Finds the part in which two long texts differ, so that what they share cannot decide."""

import re

from rapidfuzz.distance import Prefix

_SENTENCE = re.compile(r"(?<=[.!?])\s+|(?<=[。])|(?<=[\u4e00-\u9fff][!?])")
_SHARED_ALLOWED = 60  # Characters. Less than this is the frame of a question, not boilerplate.
_MARGIN = 20


def without_boilerplate(first: str, second: str) -> tuple[str, str]:
    if min(len(first.encode()), len(second.encode())) <= _SHARED_ALLOWED:
        return first, second
    sentences = _SENTENCE.split(first), _SENTENCE.split(second)
    shared = set(sentences[0]) & set(sentences[1])
    one, other = (" ".join(it for it in each if it not in shared) for each in sentences)
    if one and other and sum(len(it.encode()) for it in shared) > _SHARED_ALLOWED:
        first, second = one, other
    start = _excess(first, second)
    first, second = first[start:], second[start:]
    end = _excess(first[::-1], second[::-1])
    return first[: len(first) - end], second[: len(second) - end]


def _excess(first: str, second: str) -> int:
    """How much of a long common start to drop, leaving a few words for sense."""
    common = first[: Prefix.similarity(first, second)]
    if len(common) <= _SHARED_ALLOWED:
        return 0
    cut = len(common) - _MARGIN
    return common.rfind(" ", cut - _MARGIN, cut) + 1 or cut
