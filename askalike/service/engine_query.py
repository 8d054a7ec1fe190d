"""The part of the engines' query language that the service understands. The rest is refused."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from mappings.errors import InputError
from mappings.limits import HITS, check_limit

Json = Mapping[str, Any]

_QUESTION_FIELDS = ("question", "questions")
_NOT_FILTERABLE = ("_id", "id", "answer", "body", *_QUESTION_FIELDS)
_OPTIONS = ("size", "from", "min_score", "_source", "ext")
_WITHOUT_EFFECT = ("track_total_hits", "timeout")
_PARAMETERS_WITHOUT_EFFECT = ("pretty", "preference", "request_cache", *_WITHOUT_EFFECT)
_PATTERNS = 100
_PATTERN_CHARACTERS = 200


@dataclass(frozen=True, slots=True)
class Projection:
    """Patterns of dotted paths in `_source`."""

    includes: Sequence[str] = ()
    excludes: Sequence[str] = ()


@dataclass(frozen=True, slots=True)
class EngineQuery:
    text: str
    filter: Json
    size: int
    start: int
    min_score: float
    precision: float | None
    source: Projection | None


def parse_search(body: object, parameters: Mapping[str, str]) -> EngineQuery:
    """`parameters` are the URL's, and override the body."""
    given = _object("the request", body, ("query", *_OPTIONS, *_WITHOUT_EFFECT))
    given = {**given, **dict(_overrides(parameters))}
    texts: list[str] = []
    conditions: dict[str, Any] = {}
    for kind, content, is_scored in _leaves(given.get("query", {"bool": {}}), is_scored=True):
        if is_scored and kind in ("match", "multi_match"):
            texts.append(_question(kind, content))
        else:
            _add_condition(conditions, kind, content)
    if len(texts) != 1:
        raise InputError("the query needs exactly one [match] on [question], outside [filter]")
    size, start = _count("size", given.get("size", 10)), _count("from", given.get("from", 0))
    own = _object("ext", given.get("ext", {}), ["askalike"]).get("askalike", {})
    precision = _object("ext.askalike", own, ["precision"]).get("precision")
    return EngineQuery(
        text=texts[0],
        filter=conditions,
        size=size,
        start=start,
        min_score=_number("min_score", given.get("min_score", 0)),
        precision=None if precision is None else _number("precision", precision),
        source=_projection(given.get("_source", True)),
    )


def _overrides(parameters: Mapping[str, str]) -> Iterator[tuple[str, object]]:
    source: dict[str, list[str]] = {}
    for name, value in parameters.items():
        if name in ("size", "from"):
            yield name, value
        elif name == "_source" and value.lower() in ("true", "false"):
            yield name, value.lower() == "true"
        elif name in ("_source", "_source_includes", "_source_excludes"):
            source["excludes" if name.endswith("excludes") else "includes"] = value.split(",")
        elif name not in _PARAMETERS_WITHOUT_EFFECT:
            raise InputError(f"the parameter [{name}] is not supported")
    if source:
        yield "_source", source


def _leaves(query: object, *, is_scored: bool) -> Iterator[tuple[str, Any, bool]]:
    """Every clause that must hold, and whether it counts towards the score."""
    kind, content = _only("a query", query)
    if kind == "bool":
        parts = _object("bool", content, ("must", "filter", "should"))
        clauses = {name: it if isinstance(it, list) else [it] for name, it in parts.items()}
        if clauses.get("should") and sum(map(len, clauses.values())) > 1:
            raise InputError(
                "[should] is not supported beside other clauses; use [must] or [terms]"
            )
        for name, listed in clauses.items():
            for clause in listed:
                yield from _leaves(clause, is_scored=is_scored and name != "filter")
    elif kind != "match_all":
        yield kind, content, is_scored


def _question(kind: str, content: object) -> str:
    if kind == "match":
        field, text = _only("[match]", content)
        fields = [field]
        if isinstance(text, dict):
            text = _object("match", text, ["query"]).get("query")
    else:
        given = _object(kind, content, ("query", "fields"))
        text, fields = given.get("query"), _strings("fields", given.get("fields", "question"))
    names = {field.partition("^")[0] for field in fields}
    if names.isdisjoint(_QUESTION_FIELDS) or not names <= {*_QUESTION_FIELDS, "answer", "body"}:
        raise InputError(f"[{kind}] is supported on [question]; filter on metadata with [term]")
    if not isinstance(text, str):
        raise InputError(f"[{kind}] needs text as its query")
    return text


def _add_condition(conditions: dict[str, Any], kind: str, content: object) -> None:
    if kind not in ("term", "terms", "range"):
        raise InputError(f"[{kind}] is not supported here; filters are [term], [terms] and [range]")
    field, wanted = _only(f"[{kind}]", content)
    if field.removesuffix(".keyword") in _NOT_FILTERABLE:
        raise InputError(f"[{kind}] is supported on metadata, but not on [{field}]")
    if kind == "term":
        wanted = [_only_value(wanted)]
    elif not isinstance(wanted, list if kind == "terms" else dict):
        raise InputError(f"[{kind}] on [{field}] takes {'a list' if kind == 'terms' else 'bounds'}")
    key = field.removeprefix("metadata.").removesuffix(".keyword")
    known = conditions.setdefault(key, wanted)
    if known != wanted:
        if not isinstance(known, dict) or kind != "range" or known.keys() & wanted.keys():
            raise InputError(f"more than one filter on [{field}] is not supported")
        conditions[key] = known | wanted


def _only_value(term: object) -> object:
    return _object("term", term, ["value"]).get("value") if isinstance(term, dict) else term


def _projection(given: object) -> Projection | None:
    if isinstance(given, bool):
        return Projection() if given else None
    named = given if isinstance(given, dict) else {"includes": given}
    parts = _object("_source", named, ("includes", "excludes"))
    return Projection(**{name: _strings("_source", it) for name, it in parts.items()})


def _strings(name: str, given: object) -> list[str]:
    listed: list[Any] = given if isinstance(given, list) else [given]
    if not all(isinstance(it, str) for it in listed):
        raise InputError(f"[{name}] takes names of fields")
    check_limit(f"[{name}]", len(listed), _PATTERNS, "names")
    longest = max(map(len, listed), default=0)
    check_limit(f"a name in [{name}]", longest, _PATTERN_CHARACTERS, "characters")
    return listed


def _object(name: str, given: object, keys: Sequence[str]) -> Json:
    if not isinstance(given, dict):
        raise InputError(f"[{name}] must be an object")
    if unknown := [key for key in given if key not in keys]:
        raise InputError(f"[{unknown[0]}] is not supported in [{name}]")
    return given


def _only(name: str, given: object) -> tuple[str, Any]:
    if not isinstance(given, dict) or len(given) != 1:
        raise InputError(f"{name} must be an object with exactly one key")
    ((key, value),) = given.items()
    return key, value


def _count(name: str, given: object) -> int:
    text = str(given)
    if not (text.isascii() and text.isdigit() and len(text) < 10):
        raise InputError(f"[{name}] must be a whole number, from 0")
    if name == "from":
        check_limit("[from]", int(text), HITS, "hits")
    return int(text)


def _number(name: str, given: object) -> float:
    if isinstance(given, bool) or not isinstance(given, int | float):
        raise InputError(f"[{name}] must be a number")
    return given
