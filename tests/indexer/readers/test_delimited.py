import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mappings.errors import InputError
from tests.indexer.readers.files import CAFE, RESET, answered, read, skipped, understood


def table(*rows, **dialect):
    stream = io.StringIO()
    csv.writer(stream, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return stream.getvalue()


HEADER = ("question", "answer")
CLEAN = table(HEADER, RESET, CAFE)
SAVED = {
    "clean": CLEAN,
    "semicolons": table(HEADER, RESET, CAFE, delimiter=";"),
    "tabs": table(HEADER, RESET, CAFE, delimiter="\t"),
    "bars": table(HEADER, RESET, CAFE, delimiter="|"),
    "all quoted": table(HEADER, RESET, CAFE, quoting=csv.QUOTE_ALL),
    "Windows line ends": CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "title": "Our FAQ\n\n" + CLEAN,
    "title that is a column's name": "Questions,\n,\n" + CLEAN,
    "export details": "Exported,2024-05-01\nOwner,Support\n" + CLEAN,
    "separator line": "sep=;\n" + table(HEADER, RESET, CAFE, delimiter=";"),
    "code fence": f"```csv\n{CLEAN}```\n",
    "no header": table(RESET, CAFE),
    "no header, semicolons": table(RESET, CAFE, delimiter=";"),
    "no header, tabs": table(RESET, CAFE, delimiter="\t"),
    "no header, title": "Our FAQ\n\n" + table(RESET, CAFE),
    "empty rows": table(HEADER, (), RESET, ("", ""), ("  ",), CAFE, ()),
    "stray spaces": f' Question , Answer \n {RESET[0]} , "{RESET[1]}" \n{CAFE[0]}, {CAFE[1]} \n',
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "reversed columns": table(HEADER[::-1], RESET[::-1], CAFE[::-1]),
    "two files joined": table(HEADER, RESET) + "\ufeff" + table(HEADER, CAFE),
    "pasted text": CLEAN.replace("do I", "do\xa0I").replace("é", "e\u0301"),
}


@pytest.mark.parametrize("name", ["faq.csv", "faq.txt", "stdin"])
@pytest.mark.parametrize("form", SAVED)
def test_a_table_as_saved_reads_like_the_clean_one(form, name):
    assert answered(name, SAVED[form]) == [RESET, CAFE]


def test_rows_are_placed_by_their_first_line():
    rows = read("faq.csv", 'q,a\r\nWhy?,"One\r\n\r\nTwo"\r\n\r\nHow?,So\r\n')
    assert [(row.place, row.answer) for row in rows] == [
        ("faq.csv, line 2", "One\n\nTwo"),
        ("faq.csv, line 6", "So"),
    ]


def test_words_for_nothing_are_text():
    rows = [("NA", "null"), ("null", "NaN"), ("None", "N/A")]
    assert answered("faq.csv", table(HEADER, *rows)) == rows


@pytest.mark.parametrize(
    ("cells", "ids"),
    [(["007", "7.0", "8.00", ""], ["007", "7", "8", None]), (["1.0", "1.1"], ["1.0", "1.1"])],
)
def test_ids_keep_their_zeros_but_not_a_spreadsheets_decimals(cells, ids):
    rows = read("faq.csv", table(("ID", "question"), *((cell, "Why?") for cell in cells)))
    assert [row.id for row in rows] == ids


def test_rows_that_cannot_be_read_are_reported_with_their_lines():
    assert skipped("faq.csv", "Who?,Me\nquestion,answer\n,Orphan\nWhy?,One, two\nHow?,So\n") == [
        "faq.csv, line 1: it stands above the header",
        "faq.csv, line 3: it has no question",
        "faq.csv, line 4: it has 3 cells, not 2; quote text that holds the delimiter",
    ]


@pytest.mark.parametrize("rest", ["How?,So\n", 'How?,"So, then"\n', ""])
def test_an_open_quote_does_not_swallow_the_rows_below(rest):
    with pytest.raises(InputError, match="line 2: a quote is not closed"):
        read("faq.csv", f'question,answer\nWhy?,"Because\n{rest}')


def test_quotes_in_unquoted_text_are_kept():
    rows = [('"Save" is greyed out', "Sign in"), ("Which screen?", 'The 15" one')]
    assert answered("faq.csv", "q,a\n" + "\n".join(map(",".join, rows))) == rows
    rows.insert(0, ("Why?", '"Because'))
    assert answered("faq.tsv", "q\ta\n" + "\n".join(map("\t".join, rows))) == rows


def test_a_single_column_keeps_its_commas():
    assert answered("faq.csv", 'question\nHi, how are you?\n"Well, why?"\n') == [
        ("Hi, how are you?", ""),
        ("Well, why?", ""),
    ]


def test_a_first_row_of_unknown_words_needs_a_flag():
    content = "Frage,Antwort\nWarum?,Darum\n"
    with pytest.raises(InputError, match=r"line 1: is 'Frage', 'Antwort' a header.*--no-header"):
        read("faq.csv", content)
    assert len(read("faq.csv", content, header=False)) == 2
    named = answered("faq.csv", content, question_column="frage", answer_column="2")
    assert named == [("Warum?", "Darum")]


def test_a_known_word_in_the_first_row_of_data_is_not_a_header():
    assert answered("faq.csv", "FAQ,Why?,For this reason\nFAQ,How?,In this way\n") == [
        ("Why?", "For this reason"),
        ("How?", "In this way"),
    ]


def test_a_title_over_rows_with_no_header_is_not_a_header():
    rows = [("refund policy", "See the page."), ("invoices", "By mail.")]
    assert answered("faq.csv", "FAQ\n" + table(*rows)) == rows


def test_full_width_commas_part_columns_only_under_a_known_header():
    assert answered("faq.csv", "问题，答案\n怎么退款，联系客服\n") == [("怎么退款", "联系客服")]
    assert answered("faq.csv", "你好，怎么退款\n") == [("你好，怎么退款", "")]


def test_commas_that_may_be_prose_need_a_flag():
    content = "Hi, how do I pay\nHello, where is my order\n"
    with pytest.raises(InputError, match=r"--delimiter ','.*--format text"):
        read("faq.csv", content)
    assert answered("faq.csv", content, delimiter=",")[0] == ("Hi", "how do I pay")
    assert answered("faq.csv", content, format="text")[0] == ("Hi, how do I pay", "")


def test_the_reading_is_described_in_one_line():
    content = "Our FAQ\nid;Question;Answer;Class\n1;Café?;Yes;x\n".encode("cp1252")
    assert understood("faq.csv", content) == (
        "CSV with semicolons in Windows-1252, below 'Our FAQ'; "
        "question: 'Question'; answer: 'Answer'; id: 'id'; metadata: 'Class'"
    )


CELLS = st.text('xy问 ,;|"\t\n?', max_size=12).map(lambda text: f"z{text}z")


@settings(derandomize=True, deadline=None, max_examples=100)
@given(
    st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=5),
    st.sampled_from(",;\t|"),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_any_well_formed_table_is_read_as_written(rows, delimiter, line_end, quoting):
    content = table(HEADER, *rows, delimiter=delimiter, lineterminator=line_end, quoting=quoting)
    assert answered("faq.csv", content) == rows
