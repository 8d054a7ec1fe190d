"""Rows of entries, from a file or from objects."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from typing import Any

from indexer.readers import metadata, names
from indexer.readers.columns import Chooser, Roles
from indexer.readers.formats import read_tables
from indexer.readers.json_text import parse_json
from indexer.readers.names import named
from indexer.readers.options import NO_OPTIONS, ReadOptions
from indexer.readers.sources import Input
from indexer.readers.tables import Item, Table
from indexer.readers.wording import is_blank, listed, question_of, text_of
from mappings.entries import Row, Skipped
from mappings.errors import InputError

EXPORT_COLUMNS = ("id", "question", "answer", "body", "metadata")

_OF_OBJECTS = Roles("question", ("questions",), "answer", "body", "id", "metadata")
_BETWEEN_PHRASINGS = re.compile(r"\n|\|+|##+|(?<=[?？])\s*[;；,，]")
_DECIMAL = re.compile(r"(\d+)\.(\d+)")
_RESTRICTED = "it has an access list, which is not enforced; --accept-access-lists makes it public"


@dataclass(frozen=True, slots=True)
class Reading:
    name: str
    understood: str
    """One line: the format, the encoding, and which column is what."""
    rows: Iterator[Row | Skipped]


def read_entries(input: Input, options: ReadOptions = NO_OPTIONS) -> Reading:
    """Raises `InputError` here or, for a fault further down a large file, from `rows`."""
    tables = read_tables(input, options, names.OF_ENTRIES)
    is_part_of_project = len(input.companions) > 1 and input.named_format == "yaml"
    if not is_part_of_project and not any(table.sample for table in tables):
        raise InputError(f"{input.name} holds no questions")
    readers = [_TableReader(table, options) for table in tables]
    return Reading(
        input.name,
        "; ".join(reader.understood() for reader in readers),
        chain.from_iterable(reader.rows() for reader in readers),
    )


def rows_of(objects: Iterable[Mapping[str, Any]]) -> Iterator[Row | Skipped]:
    """Rows from `id`, `question` or `questions`, `answer`, `body` and `metadata`.

    Other keys are metadata. A program wrote these, so no name is guessed and no text is split.
    """
    for number, values in enumerate(objects, 1):
        place = f"entry {number}"
        if not isinstance(values, Mapping):
            yield Skipped(place, f"it is {type(values).__name__}, not an object with a question")
        elif not isinstance(values.get("metadata") or {}, Mapping):
            yield Skipped(place, "the metadata is not an object")
        else:
            yield _row(place, values, _OF_OBJECTS, _OF_OBJECTS.taken)


@dataclass(frozen=True, slots=True)
class _Layout:
    """How to read the items that have one set of keys."""

    roles: Roles
    lists: list[str]
    """Columns that may have several phrasings in one cell."""
    access_lists: list[str]
    not_metadata: set[str | None]
    azure: bool


class _TableReader:
    def __init__(self, table: Table, options: ReadOptions) -> None:
        self._table = table
        self._accept_access_lists = options.accept_access_lists
        self._chooser = Chooser(table, options)
        self._roles = self._chooser.roles(table.columns)
        self._layout = lru_cache(maxsize=256)(self._layout_of)
        self._ids_are_numbers = _has_numbers_for_ids(table, self._roles.id)

    def understood(self) -> str:
        table = self._table
        if table.fixed or not table.columns:
            return table.form
        if self._roles.question is None:
            raise InputError(
                f"{table.name}: which of {listed(list(table.columns))} is the question? "
                "Give --question-column"
            )
        if self._roles.phrasings and named(table.columns, ("isduplicate",)):
            raise InputError(f"{table.name} holds pairs, not entries; it is for --pairs")
        return f"{table.form}; {self._roles.described(table.columns)}"

    def rows(self) -> Iterator[Row | Skipped]:
        for item in self._table.items:
            yield self._row(item) if isinstance(item, Item) else item

    def _layout_of(self, columns: tuple[str, ...]) -> _Layout:
        roles = self._chooser.roles(columns)
        lists = [name for name in roles.phrasings if names.stem_of(name) in names.PHRASINGS]
        access_lists = named(columns, names.ACCESS_LISTS)
        not_metadata = roles.taken | set(access_lists)
        return _Layout(roles, lists, access_lists, not_metadata, metadata.is_azure(columns))

    def _row(self, item: Item) -> Row | Skipped:
        layout = self._layout(tuple(item.values))
        roles, values = layout.roles, dict(item.values)
        if not self._accept_access_lists and metadata.has_access_list(values, layout.access_lists):
            return Skipped(item.place, _RESTRICTED)
        if layout.azure:
            values = metadata.from_azure(values, roles.answer)
        for column in layout.lists:
            values[column] = _phrasings_in(values[column])
        if roles.id and self._ids_are_numbers:
            number = _DECIMAL.fullmatch(values[roles.id])
            values[roles.id] = number[1] if number and not int(number[2]) else values[roles.id]
        return _row(item.place, values, roles, layout.not_metadata)


def _has_numbers_for_ids(table: Table, column: str | None) -> bool:
    """True where `7.0` is a spreadsheet's 7: not beside `7.1`, nor in our own export."""
    if not table.untyped or column is None or table.columns == EXPORT_COLUMNS:
        return False
    decimals = filter(None, map(_DECIMAL.fullmatch, table.sampled(column)))
    return not any(int(decimal[2]) for decimal in decimals)


def _phrasings_in(cell: Any) -> Any:
    if not isinstance(cell, str):
        return cell
    if cell.startswith("["):
        with suppress(ValueError):
            return parse_json(cell)
    return _BETWEEN_PHRASINGS.split(cell)


def _row(
    place: str, values: Mapping[str, Any], roles: Roles, not_metadata: Collection[str | None]
) -> Row | Skipped:
    def value(column: str | None) -> Any:
        return None if column is None else values.get(column)

    try:
        phrasings = (
            question_of(phrasing)
            for column in (roles.question, *roles.phrasings)
            for phrasing in _scalars(value(column), "question")
        )
        questions = tuple(dict.fromkeys(filter(None, phrasings)))
        answer = _paragraphs(value(roles.answer), "answer")
        body = _paragraphs(value(roles.body), "body")
        id = _id(value(roles.id))
    except InputError as error:
        return Skipped(place, str(error))
    if not questions:
        return Skipped(place, "it has no question")
    rest = {
        key: one
        for key, one in values.items()
        if key not in not_metadata and (one if isinstance(one, str) else one is not None)
    }
    if roles.metadata:
        rest.update(metadata.unpacked(roles.metadata, value(roles.metadata)))
    return Row(place, questions, id, answer, body, rest)


def _scalars(value: Any, role: str) -> Collection[Any]:
    if isinstance(value, str) or value is None:
        return (value,)
    every = value if isinstance(value, list | tuple) else (value,)
    if any(isinstance(one, Collection) and not isinstance(one, str) for one in every):
        raise InputError(f"the {role} is not text")
    return every


def _paragraphs(value: Any, role: str) -> str:
    if isinstance(value, str):
        return text_of(value)
    parts = [_text_inside(one) for one in (value if isinstance(value, list | tuple) else [value])]
    return "\n\n".join(filter(None, map(text_of, _scalars(parts, role))))


def _text_inside(value: Any) -> Any:
    """Forums and schema.org wrap an answer in an object."""
    keys = named(value, ("text", "body", "content")) if isinstance(value, Mapping) else []
    return value[keys[0]] if keys else value


def _id(value: Any) -> str | None:
    if isinstance(value, Collection) and not isinstance(value, str):
        raise InputError("the id is not text or a number")
    return None if is_blank(value) else text_of(value)
