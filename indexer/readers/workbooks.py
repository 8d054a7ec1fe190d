"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from indexer.readers.headers import TOP_ROWS, Cells, known_header, table_of
from indexer.readers.names import Vocabulary
from indexer.readers.options import ReadOptions
from indexer.readers.sources import Input
from indexer.readers.tables import Table
from indexer.readers.wording import listed, text_of
from mappings import limits
from mappings.errors import InputError

_LAST_CELL = re.compile(rb'dimension ref="\w+:([A-Z]{1,3})(\d{1,7})"')


def read_workbook(input: Input, options: ReadOptions, vocabulary: Vocabulary) -> list[Table]:
    """A table for each visible sheet of questions, or for the sheet that the user chose."""
    sheets, left_out = _load(input, options.sheet)
    if len(sheets) > 1:
        headed = [
            sheet
            for sheet in sheets
            if known_header(list(islice(_rows(input, sheet), TOP_ROWS)), vocabulary)
        ]
        if not headed:
            names = listed([sheet.name for sheet in sheets])
            raise InputError(f"{input.name}: which of {names} holds the questions? Give --sheet")
        left_out += [sheet.name for sheet in sheets if sheet not in headed]
        sheets = headed
    tables = [
        table_of(
            input.name, f"sheet {sheet.name!r}", _rows(input, sheet), vocabulary, options.has_header
        )
        for sheet in sheets
    ]
    if tables:
        note = f" (sheets left out: {listed(left_out)})" if left_out else ""
        tables[0] = replace(tables[0], form=f"workbook{note}, {tables[0].form}")
    return tables


def _load(input: Input, chosen: str | None) -> tuple[list[CalamineSheet], list[str]]:
    """The sheets that have something in them, and the names of the hidden ones."""
    input.check_size(limits.DOCUMENT_BYTES)
    content = io.BytesIO(b"".join(input.chunks()))
    try:
        _check_archive(input, content)
        content.seek(0)
        book = CalamineWorkbook.from_filelike(content)
        every = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        names = [sheet.name for sheet in every]
        if chosen is not None:
            return [_sheet(book, _sheet_name(input, names, chosen))], []
        hidden = [sheet.name for sheet in every if sheet.visible != SheetVisibleEnum.Visible]
        sheets = [_sheet(book, name) for name in names if name not in hidden]
    except (
        CalamineError,
        zipfile.BadZipFile,
        zlib.error,
        RuntimeError,
        EOFError,
        ValueError,
    ) as error:
        raise InputError(f"{input.name} is not a workbook that can be read: {error}") from error
    return [sheet for sheet in sheets if sheet.start is not None], hidden


def _sheet(book: CalamineWorkbook, name: str) -> CalamineSheet:
    try:
        return book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:  # OpenDocument.
        return book.get_sheet_by_name(name, load_merged_cells=False)


def _check_archive(input: Input, content: io.BytesIO) -> None:
    if not zipfile.is_zipfile(content):
        return
    with zipfile.ZipFile(content) as archive:
        members = archive.infolist()
        input.check_expansion(sum(member.file_size for member in members), limits.WORKBOOK_BYTES)
        for member in members:
            # A sheet is loaded as a full grid, so one stray cell far away can exhaust memory.
            with archive.open(member) as part:
                last = _LAST_CELL.search(part.read(4096))
            if last:
                width = sum((code - 64) * 26**power for power, code in enumerate(last[1][::-1]))
                what = f"{input.name}: the sheet that reaches cell {(last[1] + last[2]).decode()}"
                limits.check_limit(what, width * int(last[2]), limits.SHEET_CELLS, "cells")


def _sheet_name(input: Input, names: list[str], chosen: str) -> str:
    for name in names:
        if name.strip().casefold() == chosen.strip().casefold():
            return name
    if chosen.isdecimal() and 1 <= int(chosen) <= len(names):
        return names[int(chosen) - 1]
    raise InputError(f"--sheet {chosen}: {input.name} has only {listed(names)}")


def _rows(input: Input, sheet: CalamineSheet) -> Iterator[Cells]:
    if sheet.start is None:
        return
    # A cell merged downward, such as one answer beside several questions, holds for each row.
    merged: dict[int, list[tuple[int, int]]] = {}
    with suppress(MergedCellsNotSupported):
        for (top, left), (bottom, _) in sheet.merged_cell_ranges:
            merged.setdefault(top, []).append((left - sheet.start[1], bottom))
    carried: dict[int, tuple[str, int]] = {}
    rows: Iterator[Sequence[object]] = sheet.iter_rows(preserve_errors=True)
    for index, values in enumerate(rows):
        texts = [text_of(one.value if isinstance(one, CellError) else one) for one in values]
        for column, bottom in merged.get(index, ()):
            if 0 <= column < len(texts):
                carried[column] = texts[column], bottom
        if any(texts):
            for column, (text, bottom) in carried.items():
                if index <= bottom:
                    texts[column] = text
            yield Cells(f"{input.name}, sheet {sheet.name}, row {index + 1}", texts)
