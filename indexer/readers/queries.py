"""Queries to search for, with the entries that should answer them where the file says."""

from collections.abc import Iterator
from dataclasses import dataclass

from indexer.readers import names
from indexer.readers.columns import Chooser
from indexer.readers.formats import read_tables
from indexer.readers.names import Vocabulary, named
from indexer.readers.options import NO_OPTIONS, ReadOptions
from indexer.readers.sources import Input
from indexer.readers.tables import Table
from indexer.readers.wording import listed, question_of
from mappings.errors import InputError

_QUERY = ("query", "queries", "searchquery", "searchterm", "查询", "搜索词")
_EXPECTED = (
    *("expected", "expectedid", "expectedquestion", "label", "intent", "target", "gold"),
    *(
        "标签",
        "意图",
        "标准问",
        "标准问题",
        "question",
        "entryid",
        "faqid",
        "qnaid",
        "id",
        "category",
    ),
)
_VOCABULARY = Vocabulary(
    names.OF_ENTRIES.leading | set(_QUERY), names.OF_ENTRIES.others | set(_EXPECTED)
)


@dataclass(frozen=True, slots=True)
class Query:
    text: str
    expected: str | None = None
    """An entry's id or question; None if the query is out of scope or unlabelled."""


def read_queries(input: Input, options: ReadOptions = NO_OPTIONS) -> Iterator[Query]:
    """A query for each line of plain text that is not blank, or for each row of a table."""
    for table in read_tables(input, options, _VOCABULARY, lines_first=True):
        text_column, expected_column = _columns(table, options)
        for item in table.every_item():
            if text_column not in item.values:
                raise InputError(f"{item.place}: it has no {text_column!r}")
            texts, expected = item.values[text_column], item.values.get(expected_column)
            if isinstance(texts, dict) or isinstance(expected, dict | list):
                raise InputError(f"{item.place}: the query or its label is not text")
            for text in map(question_of, texts if isinstance(texts, list) else [texts]):
                if text:
                    yield Query(text, question_of(expected) or None)


def _columns(table: Table, options: ReadOptions) -> tuple[str, str]:
    """The query's column and the label's, which is blank if there is none."""
    roles = Chooser(table, options).roles(table.columns)
    by_name = [] if options.question_column else named(table.columns, _QUERY)
    text = by_name[0] if by_name else roles.question
    if text is None and table.columns:
        raise InputError(
            f"{table.name}: which of {listed(list(table.columns))} is the query? "
            "Give --question-column"
        )
    if options.id_column:
        expected = roles.id
    elif table.headless:
        expected = roles.answer or roles.id
    else:
        labels = named((name for name in table.columns if name != text), _EXPECTED)
        expected = labels[0] if labels else None
    return text or "", expected or ""
