import csv
import io
import json
import zipfile

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from indexer.readers import Input, read_entries, rows_of
from indexer.writers import write_entries, write_table
from mappings.entries import Entry, Row
from mappings.errors import InputError, LimitError

AWKWARD = [
    *("=1+1", "'=1", "''@x", "-", "+86", "007", "7.0", "NA", "null", "id", "question", "a|b"),
    *('"', ",", ";", "\t", "\n", "\r", "\\n", "```", "sep=,", "_x000A_", "<r>", "</r>", "&amp;"),
    *("退款", "e\u0301", "😀", "\x01", "\x1f", "\ufeff", "\u2028", " ", "{", "[]"),
]
TEXTS = st.lists(st.sampled_from(AWKWARD) | st.text(max_size=3), max_size=4).map("".join)
VALUES = st.none() | st.booleans() | st.integers(-9, 2**62) | st.floats(-9, 9) | TEXTS
OBJECTS = st.fixed_dictionaries(
    {
        "id": TEXTS,
        "questions": st.lists(TEXTS, min_size=1, max_size=3),
        "answer": TEXTS,
        "body": TEXTS,
        "metadata": st.dictionaries(TEXTS, VALUES | st.lists(VALUES, max_size=2), max_size=2),
    }
)


def written(entries, format):
    stream = io.BytesIO()
    assert write_entries(iter(entries), stream, format) == len(entries)
    return stream.getvalue()


def read_back(name, content):
    entries = {}
    for row in read_entries(Input.of_bytes(name, content)).rows:
        earlier = entries[row.id].questions if row.id in entries else ()
        entries[row.id] = Entry(row.id, earlier + row.questions, row.answer, row.body, row.metadata)
    return list(entries.values())


@pytest.mark.parametrize("format", ["jsonl", "csv", "xlsx"])
@settings(derandomize=True, deadline=None, max_examples=40)
@given(objects=st.lists(OBJECTS, max_size=3))
@example(objects=[{"id": text, "question": text, "metadata": {text: text}} for text in AWKWARD])
@example(objects=[{"id": "7.0", "question": "<r>x</r>", "answer": "<r>&</r>"}])
def test_an_export_reads_back_unchanged(format, objects):
    added = rows_of([*objects, {"id": "last", "question": "Why?"}])
    by_id = {row.id: row for row in added if isinstance(row, Row) and row.id}
    entries = [Entry(id, r.questions, r.answer, r.body, r.metadata) for id, r in by_id.items()]
    content = written(entries, format)
    assert read_back(f"faq.{format}", content) == entries
    assert read_back("stdin", content) == entries


def test_a_json_line_has_a_body_only_if_the_entry_does():
    content = written([Entry("a", ("Why?",)), Entry("b", ("How?",), body="More")], "jsonl")
    assert list(map(json.loads, content.splitlines())) == [
        {"id": "a", "questions": ["Why?"], "answer": "", "metadata": {}},
        {"id": "b", "questions": ["How?"], "answer": "", "body": "More", "metadata": {}},
    ]


def test_no_cell_of_a_report_is_a_formula_and_numbers_stay_numbers():
    stream = io.BytesIO()
    write_table(["=x"], [["=1+1", "+1", "-1", "@a", "\t=1", "a=1", -1.5, 3, "退款"]], stream)
    assert stream.getvalue().startswith(b"\xef\xbb\xbf")
    assert list(csv.reader(io.StringIO(stream.getvalue().decode("utf-8-sig")))) == [
        ["'=x"],
        ["'=1+1", "'+1", "'-1", "'@a", "'\t=1", "a=1", "-1.5", "3", "退款"],
    ]


def test_no_cell_of_an_export_is_a_formula_or_a_link():
    entries = [Entry("=A1", ("=1+1",), "https://example.com")]
    assert b'"\'=A1","\'=1+1"' in written(entries, "csv")
    with zipfile.ZipFile(io.BytesIO(written(entries, "xlsx"))) as archive:
        sheet = archive.read("xl/worksheets/sheet1.xml")
    assert b"<f>" not in sheet
    assert b"hyperlink" not in sheet


def test_text_too_long_for_a_cell_is_refused_rather_than_cut():
    entries = [Entry("long", ("Why?",), "x" * 200_000)]
    with pytest.raises(LimitError, match=r"the answer of entry 'long' .* jsonl or csv"):
        written(entries, "xlsx")
    assert read_back("faq.csv", written(entries, "csv")) == entries


def test_an_unknown_format_is_refused():
    with pytest.raises(InputError, match="give jsonl, csv or xlsx"):
        written([], "pdf")
