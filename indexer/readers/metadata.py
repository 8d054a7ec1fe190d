"""An item's metadata, with the ways in which Azure and Kendra pack it."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any

from indexer.readers import names
from indexer.readers.json_text import parse_json
from indexer.readers.names import key_of, named
from indexer.readers.wording import is_blank

_AZURE_JSON_CELLS = ("suggestedquestions", "prompts")


def is_azure(columns: Collection[str]) -> bool:
    keys = set(map(key_of, columns))
    return "qnaid" in keys or {"source", "metadata", "iscontextonly"} <= keys


def from_azure(values: Mapping[str, Any], answer: str | None) -> dict[str, Any]:
    """Azure writes a line break as `\\n`, and follow-up prompts as JSON in a cell."""
    values = dict(values)
    if answer and isinstance(values.get(answer), str):
        values[answer] = values[answer].replace(r"\r\n", "\n").replace(r"\n", "\n")
    for column in named(values, _AZURE_JSON_CELLS):
        with suppress(ValueError, TypeError):
            values[column] = parse_json(values[column]) or ""
    return values


def has_access_list(values: Mapping[str, Any], columns: Collection[str]) -> bool:
    if not all(is_blank(values.get(column)) for column in columns):
        return True
    attributes = values.get("Attributes")
    return isinstance(attributes, Mapping) and any(
        not is_blank(attributes[key]) for key in named(attributes, names.ACCESS_LISTS)
    )


def unpacked(column: str, packed: Any) -> Mapping[str, Any]:
    """The keys and values in an object, in JSON text, in name-value pairs or in `a:1|b:2`."""
    if isinstance(packed, Mapping):
        return packed
    if is_blank(packed):
        return {}
    if isinstance(packed, str) and packed.startswith("{"):
        with suppress(ValueError):
            return dict(parse_json(packed))
    elif isinstance(packed, str):
        parts = [part.partition(":") for part in packed.split("|") if part.strip()]
        if all(colon and not value.startswith("//") for _, colon, value in parts):
            return _gathered([(key.strip(), value.strip()) for key, _, value in parts])
    elif isinstance(packed, list) and all(map(_is_name_and_value, packed)):
        return _gathered([(str(pair["name"]), pair["value"]) for pair in packed])
    return {column: packed}


def _is_name_and_value(pair: Any) -> bool:
    return isinstance(pair, Mapping) and pair.keys() == {"name", "value"}


def _gathered(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    every: dict[str, list[Any]] = {}
    for key, value in pairs:
        every.setdefault(key, []).append(value)
    return {key: values[0] if len(values) == 1 else values for key, values in every.items()}
