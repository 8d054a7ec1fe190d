import io
import zipfile
from datetime import date

import pytest

from mappings.errors import InputError, LimitError
from tests.indexer.readers.files import CAFE, RESET, answered, read, understood, workbook

HEADER = ("Question", "Answer")


@pytest.mark.parametrize("name", ["faq.xlsx", "faq.csv", "stdin"])
def test_a_workbook_is_known_by_its_content(name):
    assert answered(name, workbook(FAQ=[HEADER, RESET, CAFE])) == [RESET, CAFE]
    assert answered(name, workbook(FAQ=[RESET, CAFE])) == [RESET, CAFE]


def test_an_opendocument_sheet_is_read():
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    rows = "".join(
        f"<table:table-row>{''.join(map(cell.format, row))}</table:table-row>"
        for row in (HEADER, RESET)
    )
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="S">{rows}</table:table>')
    assert answered("faq.ods", stream.getvalue()) == [RESET]


def test_cells_read_as_they_would_from_csv():
    header = ("id", "question", "answer", "since", "public")
    rows = read(
        "f.xlsx", workbook(S=[header, (7.0, 404, 2.5, date(2024, 5, 1), True), ("007", "NA")])
    )
    assert [(row.id, row.questions, row.answer, row.metadata) for row in rows] == [
        ("7", ("404",), "2.5", {"since": "2024-05-01", "public": "true"}),
        ("007", ("NA",), "", {}),
    ]


def test_an_error_cell_is_not_lost():
    def spoil(book):
        book.worksheets()[0].write_formula("B2", "=-Open", None, "#NAME?")

    assert answered("f.xlsx", workbook(spoil, S=[HEADER, ("How?",)])) == [("How?", "#NAME?")]


def test_a_merged_answer_holds_for_each_of_its_rows():
    def merge(book):
        book.get_worksheet_by_name("S").merge_range("C5:C6", "Because", None)

    rows = [
        (),
        (),
        (None, "Our FAQ"),
        (None, *HEADER),
        (None, "Why?"),
        (None, "How?"),
        (None, "Who?"),
    ]
    assert [(row.place, row.answer) for row in read("f.xlsx", workbook(merge, S=rows))] == [
        ("f.xlsx, sheet S, row 5", "Because"),
        ("f.xlsx, sheet S, row 6", "Because"),
        ("f.xlsx, sheet S, row 7", ""),
    ]


def test_every_visible_sheet_of_questions_is_read_and_the_others_are_named():
    content = workbook(
        lambda book: book.get_worksheet_by_name("Drafts").hide(),
        Notes=[("Fill in the other sheets.",)],
        Account=[HEADER, RESET],
        Empty=[],
        Places=[("答案", "问题"), CAFE[::-1]],
        Drafts=[HEADER, ("Secret?", "Yes")],
    )
    assert answered("f.xlsx", content) == [RESET, CAFE]
    assert "sheets left out: 'Drafts', 'Notes'" in understood("f.xlsx", content)
    assert answered("f.xlsx", content, sheet="places") == [CAFE]
    assert answered("f.xlsx", content, sheet="5") == [("Secret?", "Yes")]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (workbook(A=[RESET], B=[CAFE]), {}, "which of 'A', 'B' holds the questions.*--sheet"),
        (workbook(A=[RESET]), {"sheet": "B"}, "--sheet B: f.xlsx has only 'A'"),
        (workbook(A=[]), {}, "holds no questions"),
        (workbook(A=[RESET])[:900], {}, "not a workbook"),
    ],
    ids=["no header", "no such sheet", "empty", "cut short"],
)
def test_a_workbook_that_cannot_be_read_says_why(content, options, message):
    with pytest.raises(InputError, match=message):
        read("f.xlsx", content, **options)


def test_a_stray_cell_far_away_is_refused_before_the_grid_is_built():
    content = workbook(lambda book: book.worksheets()[0].write("ZZ100000", "x"), A=[HEADER, RESET])
    with pytest.raises(LimitError, match="reaches cell ZZ100000"):
        read("f.xlsx", content)
