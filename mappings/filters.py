"""Metadata filters that mean the same on every store.

Metadata is flattened into keywords, called facets, in one field: users' keys never become index
fields, so they cannot clash in type or meet an engine's field limit. A number or a date also gets
a facet that sorts as text in numeric order, which turns a range filter into a range of keywords.
"""

import math
import re
import struct
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime
from typing import Any

from mappings import limits
from mappings.entries import Metadata, digest_of
from mappings.errors import InputError
from mappings.fields import Terms

Filter = Mapping[str, Any]
"""Keys to a value, a list of values (any of them), or a range such as `{"gte": 3, "lt": 9}`."""

_BOUNDS = ("gt", "gte", "lt", "lte")
_NUMBER = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?", re.ASCII)
_DATE = re.compile(r"\d{4}-\d\d-\d\d", re.ASCII)
_LAST_MOMENT_OF_DAY = 86_400 - 1e-6
_LONGEST_FACET = 200  # Longer keys and values are digested: the engines cap a keyword's size.


@dataclass(frozen=True, slots=True)
class AnyOf:
    """Holds for a document with at least one of these facets."""

    facets: Terms


@dataclass(frozen=True, slots=True)
class Between:
    """Holds for a document with a facet from `low` to `high`, both included, in byte order."""

    low: str
    high: str


@dataclass(frozen=True, slots=True)
class Either:
    """Holds for a document that satisfies one of these ranges."""

    ranges: tuple[Between, ...]


Clause = AnyOf | Between | Either


def facets_of(metadata: Metadata) -> Terms:
    """Every facet of an entry's metadata. Nested keys are joined by dots."""
    facets: dict[str, None] = {}
    for key, value in _leaves("", metadata):
        text = _text(value)
        facets[_equal(key, text)] = None
        if scaled := _scaled(text):
            facets[_ordered(key, scaled[0], _rank(scaled[1]))] = None
    return tuple(facets)


def clauses_of(filter: Filter | None) -> tuple[Clause, ...]:
    """The clauses that a document must all satisfy."""
    if filter is None:
        return ()
    if not isinstance(filter, Mapping):
        raise InputError(f"a filter maps metadata keys to values, but got {filter!r}")
    limits.check_limit("the filter", len(filter), limits.FILTER_VALUES, "keys")
    return tuple(_clause(str(key), wanted) for key, wanted in filter.items())


def _clause(key: str, wanted: object) -> Clause:
    if isinstance(wanted, Mapping):
        return _range(key, wanted)
    values = list(wanted) if isinstance(wanted, list | tuple | set) else [wanted]
    limits.check_limit(f"the filter on {key!r}", len(values), limits.FILTER_VALUES, "values")
    if not all(isinstance(value, str | int | float | date) for value in values):
        raise InputError(f"the filter on {key!r} takes text, numbers or dates, but got {wanted!r}")
    return AnyOf(tuple(_equal(key, _text(value)) for value in values))


def _range(key: str, bounds: Mapping[str, object]) -> Between:
    if not bounds or not set(bounds) <= set(_BOUNDS):
        raise InputError(f"a range on {key!r} takes {', '.join(_BOUNDS)}, but got {list(bounds)}")
    low, high = _rank(-math.inf), _rank(math.inf)
    scales = set()
    for bound, value in bounds.items():
        text = _text(value)
        if not (scaled := _scaled(text)):
            raise InputError(f"{key!r} {bound} {value!r}: a range needs a number or an ISO date")
        scale, amount = scaled
        scales.add(scale)
        if bound in ("gt", "lte") and _DATE.fullmatch(text):
            amount += _LAST_MOMENT_OF_DAY  # "Up to 5 May" includes all of that day.
        if bound in ("gt", "gte"):
            low = max(low, _rank(amount) + (bound == "gt"))
        else:
            high = min(high, _rank(amount) - (bound == "lt"))
    if len(scales) > 1:
        raise InputError(f"the range on {key!r} mixes a number and a date")
    return Between(_ordered(key, scale, low), _ordered(key, scale, high))


def _leaves(key: str, value: object) -> Iterator[tuple[str, object]]:
    if isinstance(value, Mapping):
        for name, child in value.items():
            yield from _leaves(f"{key}.{name}" if key else name, child)
    elif isinstance(value, list | tuple):
        for child in value:
            yield from _leaves(key, child)
    elif value is not None:
        yield key, value


def _text(value: object) -> str:
    """One spelling for a value, whether it came from JSON, a CSV cell or a command line."""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return value.isoformat() if isinstance(value, date) else str(value)


def _scaled(text: str) -> tuple[str, float] | None:
    if _NUMBER.fullmatch(text):
        return "#", float(text)
    if _DATE.match(text):
        try:
            moment = datetime.fromisoformat(text)
        except ValueError:
            return None
        return "@", moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return None


def _rank(amount: float) -> int:
    """The position of a float among all floats."""
    bits: int = struct.unpack(">Q", struct.pack(">d", amount + 0.0))[0]
    return bits ^ (2**64 - 1) if bits >> 63 else bits | 2**63


def _equal(key: str, text: str) -> str:
    return f"{_prefix(key)}={_bounded(text)}"


def _ordered(key: str, scale: str, rank: int) -> str:
    return f"{_prefix(key)}{scale}{rank:016x}"


def _prefix(key: str) -> str:
    # The length keeps key "a" with value "b=c" apart from key "a=b" with value "c".
    key = _bounded(key)
    return f"{len(key)}:{key}"


def _bounded(text: str) -> str:
    if len(text) <= _LONGEST_FACET and text.isprintable():
        return text
    return digest_of(ascii(text))
