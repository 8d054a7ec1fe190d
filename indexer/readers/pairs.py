"""Pairs of texts, with whether they ask the same thing where the file says."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from indexer.readers.columns import text_columns
from indexer.readers.formats import read_tables
from indexer.readers.names import Vocabulary, named
from indexer.readers.options import NO_OPTIONS, ReadOptions
from indexer.readers.sources import Input
from indexer.readers.tables import Item, Table
from indexer.readers.wording import listed, question_of, text_of
from mappings.errors import InputError

_SIDES = (
    ("a", "b"),
    ("left", "right"),
    ("1string", "2string"),
    *(
        (stem + first, stem + second)
        for stem in (
            "question",
            "q",
            "sentence",
            "sent",
            "s",
            "text",
            "query",
            "问题",
            "句子",
            "文本",
        )
        for first, second in ("12", "ab")
    ),
)
_LABEL = (
    *("label", "isduplicate", "duplicate", "same", "issame", "match", "similar", "quality"),
    *("标签", "是否重复", "是否相同", "是否相似"),
)
_TRUTH = {
    **dict.fromkeys(("1", "1.0", "true", "yes", "y", "same", "duplicate", "是", "相同"), True),
    **dict.fromkeys(("0", "0.0", "false", "no", "n", "different", "否", "不同"), False),
}
_VOCABULARY = Vocabulary(
    frozenset(name for sides in _SIDES for name in sides), frozenset((*_LABEL, "id"))
)


@dataclass(frozen=True, slots=True)
class Pair:
    a: str
    b: str
    label: bool | None = None


def read_pairs(input: Input, options: ReadOptions = NO_OPTIONS) -> Iterator[Pair]:
    for table in read_tables(input, _as_table(input, options), _VOCABULARY):
        if not table.sample:
            continue
        sides, label = _sides(table, options), _label_column(table)
        if sides is None:
            raise InputError(
                f"{table.name}: pairs need the columns a and b, "
                f"but it has {listed(list(table.columns))}"
            )
        for item in table.every_item():
            yield Pair(_side(item, sides[0]), _side(item, sides[1]), _label(item, label))


def holds_pairs(input: Input, options: ReadOptions = NO_OPTIONS) -> bool:
    """False for any other file, even a faulty one: its own reader will say what is wrong."""
    try:
        tables = read_tables(input, _as_table(input, options), _VOCABULARY)
        # With no header, only a column of yes and no tells pairs from labelled queries.
        return any(
            _sides(table, NO_OPTIONS) and (not table.headless or _label_column(table))
            for table in tables
        )
    except InputError:
        return False


def _as_table(input: Input, options: ReadOptions) -> ReadOptions:
    """Pairs are never a question a line, so a `.txt` file is a table."""
    is_text = options.format is None and input.named_format == "text"
    return replace(options, format="csv") if is_text and input.head(1) != b"{" else options


def _sides(table: Table, options: ReadOptions) -> tuple[str, str] | None:
    if options.question_column and options.answer_column:
        first = table.column("question", options.question_column)
        return first, table.column("answer", options.answer_column)
    if table.headless:
        label = _label_column(table)
        found = [column for column in text_columns(table) if column != label]
    else:
        every = (named(table.columns, sides) for sides in _SIDES)
        found = next((columns for columns in every if len(columns) == 2), [])
    return (found[0], found[1]) if len(found) == 2 else None


def _label_column(table: Table) -> str | None:
    if not table.headless:
        return next(iter(named(table.columns, _LABEL)), None)
    for column in reversed(table.columns):
        if (texts := table.sampled(column)) and all(text.lower() in _TRUTH for text in texts):
            return column
    return None


def _side(item: Item, column: str) -> str:
    value = item.values.get(column)
    if isinstance(value, dict | list) or not (text := question_of(value)):
        raise InputError(f"{item.place}: {column!r} is blank or not text")
    return text


def _label(item: Item, column: str | None) -> bool | None:
    text = text_of(item.values.get(column)).lower() if column else ""
    if text and text not in _TRUTH:
        raise InputError(f"{item.place}: the label is {listed([text])}; give 1 or 0, yes or no")
    return _TRUTH.get(text)
