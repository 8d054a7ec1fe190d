"""Entries and reports as files in which text stays text, even in a spreadsheet."""

import codecs
import csv
import json
from collections.abc import Iterable, Iterator, Sequence
from typing import BinaryIO

import orjson

from indexer.readers.delimited import FORMULA
from indexer.readers.entries import EXPORT_COLUMNS
from indexer.readers.wording import text_of
from mappings.entries import Entry
from mappings.errors import InputError, LimitError

_SHEET_ROWS = 1_048_576
_CELL_CHARACTERS = 32_767


def write_entries(entries: Iterable[Entry], stream: BinaryIO, format: str) -> int:
    """Write `jsonl`, `csv` or `xlsx` that `read_entries` reads back, and count the entries."""
    writers = {"jsonl": _write_json_lines, "csv": _write_csv, "xlsx": _write_workbook}
    if format not in writers:
        raise InputError(f"--format {format}: give jsonl, csv or xlsx")
    count = 0

    def counted() -> Iterator[Entry]:
        nonlocal count
        for entry in entries:
            count += 1
            yield entry

    writers[format](counted(), stream)
    return count


def write_table(header: Sequence[str], rows: Iterable[Sequence[object]], stream: BinaryIO) -> None:
    """Write CSV in which no cell is run as a formula."""
    stream.write(codecs.BOM_UTF8)  # Without it Excel reads the locale's encoding.
    # Quoting all text keeps "a;=1" in one cell where Excel parts cells at semicolons.
    writer = csv.writer(codecs.getwriter("utf-8")(stream), quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(map(_guarded, header))
    writer.writerows(map(_guarded, row) for row in rows)


def _guarded(value: object) -> object:
    if value is None or isinstance(value, int | float):
        return value
    text = str(value)
    return f"'{text}" if FORMULA.match(text) else text


def _write_json_lines(entries: Iterable[Entry], stream: BinaryIO) -> None:
    for entry in entries:
        body = {"body": entry.body} if entry.body else {}
        line = {"id": entry.id, "questions": entry.questions, "answer": entry.answer, **body}
        stream.write(orjson.dumps(line | {"metadata": dict(entry.metadata)}) + b"\n")


def _write_csv(entries: Iterable[Entry], stream: BinaryIO) -> None:
    write_table(EXPORT_COLUMNS, _rows(entries), stream)


def _write_workbook(entries: Iterable[Entry], stream: BinaryIO) -> None:
    import xlsxwriter

    book = xlsxwriter.Workbook(stream)
    sheet = book.add_worksheet("FAQ")
    as_text = book.add_format({"num_format": "@"})  # So that an edited cell stays text too.
    sheet.set_column(0, 0, 20, as_text)
    sheet.set_column(1, len(EXPORT_COLUMNS) - 1, 60, as_text)
    sheet.freeze_panes(1, 0)
    sheet.write_row(0, 0, EXPORT_COLUMNS, book.add_format({"bold": True}))
    for number, row in enumerate(_rows(entries), 1):
        if number == _SHEET_ROWS:
            raise LimitError(f"a sheet holds {_SHEET_ROWS:,} rows; export as jsonl or csv")
        for column, text in enumerate(row):
            # XlsxWriter takes "<r>…</r>" for its own markup. The reader strips the space.
            cell = f"{text} " if text.startswith("<r>") else text
            if len(cell.encode("utf-16-le")) > 2 * _CELL_CHARACTERS:
                raise LimitError(
                    f"the {EXPORT_COLUMNS[column]} of entry {row[0]!r} is past the "
                    f"{_CELL_CHARACTERS:,} characters that a cell holds; export as jsonl or csv"
                )
            if cell:
                sheet.write_string(number, column, cell, as_text)
    book.close()


def _rows(entries: Iterable[Entry]) -> Iterator[tuple[str, ...]]:
    """A row for each phrasing, whole in itself, so that sorting the sheet loses nothing."""
    for entry in entries:
        metadata = orjson.dumps(dict(entry.metadata)).decode() if entry.metadata else ""
        if text_of(metadata) != metadata:  # Escapes keep it from being tidied like other cells.
            metadata = json.dumps(orjson.loads(metadata))
        for question in entry.questions:
            yield entry.id, question, entry.answer, entry.body, metadata
