import pytest

from indexer.readers import rows_of
from mappings.entries import Row, Skipped
from mappings.errors import InputError
from tests.indexer.readers.files import answered, read


@pytest.mark.parametrize(
    "header",
    [
        "Q,A",
        "QUESTION,ANSWER",
        "问题,答案",
        "标准问题（必填）,回复",
        "問題,回答",
        "_question,_answer",
        "Customer question,Our answer",
        "questionText,answerText",
        "Question,Content",
        "prompt,completion",
    ],
)
def test_columns_are_found_by_their_usual_names(header):
    assert answered("faq.csv", f"{header}\nWhy?,Because\n") == [("Why?", "Because")]


def test_other_columns_are_metadata_less_their_blanks():
    content = "User ID,Question type,Question,Answer count,Note\n9,easy,Why?,3,\n"
    [row] = read("faq.csv", content)
    assert (row.id, row.questions, row.answer) == (None, ("Why?",), "")
    assert row.metadata == {"User ID": "9", "Question type": "easy", "Answer count": "3"}


def test_a_full_title_is_the_question_when_the_question_column_is_mostly_empty():
    content = (
        "title,question,reply\n怎么退保,,联系客服\n车险多少钱,新车一辆,看车型\n如何理赔,,先报案\n"
    )
    rows = read("forum.csv", content.encode("gbk"))
    assert [(row.questions, row.body, row.answer) for row in rows] == [
        (("怎么退保",), "", "联系客服"),
        (("车险多少钱",), "新车一辆", "看车型"),
        (("如何理赔",), "", "先报案"),
    ]


def test_a_title_that_repeats_is_not_the_question():
    rows = read("faq.csv", "title,question\nBilling,Why?\nBilling,How?\nBilling,\n")
    assert (rows[0].questions, rows[0].metadata) == (("Why?",), {"title": "Billing"})
    assert isinstance(rows[2], Skipped)


def test_a_forum_post_has_a_title_and_a_body():
    [row] = read("posts.csv", "title,content\nCrash on start,It says E42\n")
    assert (row.questions, row.body, row.answer) == (("Crash on start",), "It says E42", "")


def test_more_phrasings_come_from_lists_and_numbered_columns():
    content = '标准问,相似问,Question 2,答案\n怎么退款,"如何退款||退钱\n能退吗",Refund?,可以\n'
    [row] = read("faq.csv", content)
    assert row.questions == ("怎么退款", "如何退款", "退钱", "能退吗", "Refund?")


def test_with_no_header_columns_are_told_by_what_they_hold():
    rows = read("faq.csv", "1,billing,Why pay?,Because it costs money.\n2,billing,How?,By card.\n")
    assert rows[1] == Row(
        "faq.csv, line 2", ("How?",), "2", "By card.", "", {"column 2": "billing"}
    )


def test_flags_override_the_names():
    content = "question,answer,slug,long\nWhy?,Because,why,At length\n"
    [row] = read("faq.csv", content, answer_column="LONG", id_column="3", body_column="answer")
    assert (row.id, row.answer, row.body) == ("why", "At length", "Because")


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (
            "id,answer\n1,Because\n",
            {},
            "which of 'id', 'answer' is the question.*--question-column",
        ),
        ("q,a\nWhy?,So\n", {"id_column": "key"}, "--id-column key: .* only 'q', 'a'"),
        ("q,a\nWhy?,So\n", {"id_column": "3"}, "--id-column 3"),
        ("we ship it now,to you,by air\n", {}, "several columns could be the question"),
        ("question1,question2,is_duplicate\nWhy?,How?,0\n", {}, "holds pairs"),
        ("question,answer\n", {}, "holds no questions"),
        ("", {}, "holds no questions"),
        ("q,a\nWhy?,So\n", {"delimiter": "::"}, "give one character"),
        ("q,a\nWhy?,So\n", {"format": "pdf"}, "--format pdf: give csv"),
    ],
)
def test_what_cannot_be_settled_is_named(content, options, message):
    with pytest.raises(InputError, match=message):
        read("faq.csv", content, **options)


def test_objects_are_taken_at_their_word():
    [row] = rows_of(
        [
            {
                "id": 7,
                "question": " A|B? ",
                "questions": ("A|B?", "Which?"),
                "body": "More",
                "title": "Letters",
                "metadata": {"tags": ["a"]},
            }
        ]
    )
    metadata = {"title": "Letters", "tags": ["a"]}
    assert row == Row("entry 1", ("A|B?", "Which?"), "7", "", "More", metadata)


@pytest.mark.parametrize(
    ("value", "reason"),
    [
        ("Why?", "it is str, not an object with a question"),
        ({"answer": "So"}, "it has no question"),
        ({"question": float("nan")}, "it has no question"),
        ({"question": {"en": "Why?"}}, "the question is not text"),
        ({"question": b"Why?"}, "the question is not text"),
        ({"question": "Why?", "answer": {"en": "So"}}, "the answer is not text"),
        ({"question": "Why?", "id": [1]}, "the id is not text or a number"),
        ({"question": "Why?", "metadata": "a:b"}, "the metadata is not an object"),
    ],
)
def test_a_faulty_object_is_skipped_with_its_reason(value, reason):
    assert list(rows_of([value])) == [Skipped("entry 1", reason)]
