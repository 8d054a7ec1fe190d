"""What other FAQ products export."""

import json

import pytest

from indexer.readers import inputs, read_entries
from tests.indexer.readers.files import RESET, answered, read, workbook

AZURE = [
    ("Question", "Answer", "Source", "Metadata", "SuggestedQuestions", "Prompts", "QnaId"),
    ("Why?", r"One\n\nTwo", "Editorial", "topic:a|url:x:1|topic:b", "[]", '[{"QnaId":2}]', "1"),
    ("How come?", r"One\n\nTwo", "Editorial", "", "[]", "[]", "1"),
    ("Guide", "", "Editorial", "", "[]", "[]", "2"),
]


@pytest.mark.parametrize(
    "content", ["\n".join(map("\t".join, AZURE)), workbook(QnAs=AZURE)], ids=["tsv", "xlsx"]
)
def test_azure_rows_share_their_id_and_unpack_their_metadata(content):
    rows = read("export", content)
    assert [(row.id, row.questions, row.answer) for row in rows] == [
        ("1", ("Why?",), "One\n\nTwo"),
        ("1", ("How come?",), "One\n\nTwo"),
        ("2", ("Guide",), ""),
    ]
    assert rows[0].metadata == {
        "Source": "Editorial",
        "Prompts": [{"QnaId": 2}],
        "topic": ["a", "b"],
        "url": "x:1",
    }


def test_a_backslash_elsewhere_stays_a_backslash():
    assert answered("faq.tsv", "q\ta\nWhere?\tC:\\new\n") == [("Where?", "C:\\new")]


def test_azure_json():
    qna = {"id": 1, "answer": "So", "questions": ["Why?", "How?"]}
    qna["metadata"] = [{"name": "topic", "value": "a"}]
    [row] = read("kb.json", json.dumps({"qnaDocuments": [qna]}))
    assert (row.id, row.questions, row.metadata) == ("1", ("Why?", "How?"), {"topic": "a"})


def test_basic_kendra_rows_may_leave_off_their_address():
    assert len(answered("faq.csv", "Why?,So\nHow?,Thus,https://example.com\nWho?,Me\n")) == 3


def test_dialogflow_and_basic_kendra_have_no_header():
    line = f'{RESET[0]},"{RESET[1]}"'
    assert answered("faq.csv", line) == [RESET]
    [row] = read("faq.csv", f"{line},https://example.com/a/very/long/address/of/the/source/page")
    assert (row.answer, list(row.metadata)) == (RESET[1], ["column 3"])


KENDRA = {
    "faq.csv": "_question,_answer,_category,_acl_group_allow\nWhy?,So,open,\nWho?,Me,pay,HR\n",
    "faq.json": json.dumps(
        {
            "SchemaVersion": 1,
            "FaqDocuments": [
                {"Question": "Why?", "Answer": "So", "Attributes": {"_category": "open"}},
                {
                    "Question": "Who?",
                    "Answer": "Me",
                    "Attributes": {"_category": "pay"},
                    "AccessControlList": [{"Name": "HR", "Type": "GROUP", "Access": "ALLOW"}],
                },
            ],
        }
    ),
}


@pytest.mark.parametrize("name", KENDRA)
def test_kendra_rows_with_access_lists_are_refused_unless_accepted(name):
    public, restricted = read(name, KENDRA[name])
    assert (public.answer, public.metadata) == ("So", {"_category": "open"})
    assert "--accept-access-lists" in restricted.reason
    _, accepted = read(name, KENDRA[name], accept_access_lists=True)
    assert (accepted.answer, accepted.metadata) == ("Me", {"_category": "pay"})


def test_an_access_list_is_honoured_whatever_column_flags_are_given():
    _, restricted = read("faq.csv", KENDRA["faq.csv"], id_column="4")
    assert "access list" in restricted.reason


NLU = """version: "3.1"
nlu:
- intent: greet
  examples: |
    - hello
- intent: faq/hours
  examples: |
    - When does [Paris](city) open?
    - hours in [NYC]{"entity": "city", "value": "New York"}
- synonym: New York
  examples: |
    - NYC
"""
RESPONSES = """responses:
  utter_faq/hours:
  - text: At nine.
  - text: From 9:00.
"""


def check_rasa(rows):
    [row] = rows
    assert (row.id, row.answer) == ("faq/hours", "At nine.")
    assert row.questions == ("When does Paris open?", "hours in NYC")
    assert row.metadata == {"other_answers": ["From 9:00."]}


def test_rasa_in_one_file():
    check_rasa(read("nlu.yml", NLU + RESPONSES))


def test_rasa_answers_are_found_in_the_projects_other_files(tmp_path):
    (tmp_path / "nlu.yml").write_text(NLU)
    (tmp_path / "domain.yml").write_text("intents: [greet, faq]\n" + RESPONSES)
    (tmp_path / "config.yml").write_text("language: en\npipeline:\n- name: ResponseSelector\n")
    (tmp_path / "rules.yml").write_text("rules:\n- rule: Answer\n  steps:\n  - intent: faq\n")
    check_rasa([row for input in inputs([tmp_path]) for row in read_entries(input).rows])


def test_an_faq_about_policies_is_not_a_rasa_project():
    assert answered("faq.yml", "policies:\n- q: Why?\n  a: So\n") == [("Why?", "So")]
