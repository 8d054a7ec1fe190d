"""Small files, made in memory and read at once."""

import io

import xlsxwriter

from indexer.readers import Input, ReadOptions, read_entries
from mappings.entries import Row, Skipped

RESET = ("How do I reset my password?", "Open Settings, then Security.")
CAFE = ("Where’s the café?", "Upstairs; it costs £2.")
REFUND = ("怎么申请退款？", "在订单页面点击退款。")


def file(name, content):
    return Input.of_bytes(name, content.encode() if isinstance(content, str) else content)


def understood(name, content, **options):
    return read_entries(file(name, content), ReadOptions(**options)).understood


def read(name, content, **options):
    return list(read_entries(file(name, content), ReadOptions(**options)).rows)


def answered(name, content, **options):
    """Each row's first question and its answer. No row may be skipped."""
    rows = read(name, content, **options)
    assert all(isinstance(row, Row) for row in rows), rows
    return [(row.questions[0], row.answer) for row in rows]


def skipped(name, content, **options):
    return [str(row) for row in read(name, content, **options) if isinstance(row, Skipped)]


def workbook(edit=None, **sheets):
    stream = io.BytesIO()
    options = {"in_memory": True, "default_date_format": "yyyy-mm-dd"}
    with xlsxwriter.Workbook(stream, options) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
        if edit:
            edit(book)
    return stream.getvalue()
