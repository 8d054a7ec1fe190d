import json

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from mappings.errors import InputError, LimitError
from tests.indexer.readers.files import CAFE, RESET, answered, read, skipped, understood

RECORDS = [{"question": question, "answer": answer} for question, answer in (RESET, CAFE)]
PAIRS = dict([RESET, CAFE])
SHAPES = {
    "records": (RECORDS, None),
    "wrapped records": (
        {"version": 2, "title": "Help", "meta": {"by": "us"}, "faqs": RECORDS},
        None,
    ),
    "questions as keys": (PAIRS, None),
    "wrapped questions as keys": ({"version": "2", "faq": PAIRS}, None),
    "one key each": ([{question: answer} for question, answer in PAIRS.items()], None),
    "keys over objects": ({key: {"answer": value} for key, value in PAIRS.items()}, None),
    "lists of two": ([list(RESET), list(CAFE)], None),
    "rows under a header": ([["answer", "question"], [*RESET[::-1]], [*CAFE[::-1]]], None),
    "columns": ({"question": list(PAIRS), "answer": list(PAIRS.values())}, None),
    "records by category": ({"Help": RECORDS}, "Help"),
    "keys by category": ({"Help": {"General": PAIRS}}, "Help / General"),
    "named groups": ({"categories": [{"name": "Help", "items": RECORDS}]}, "Help"),
    "titled groups": ([{"title": "Help", "questions": RECORDS}], "Help"),
}
DUMPS = {"json": lambda value: json.dumps(value, indent=1), "yaml": yaml.safe_dump}


@pytest.mark.parametrize("format", DUMPS)
@pytest.mark.parametrize("shape", SHAPES)
def test_questions_are_found_however_they_nest(shape, format):
    document, category = SHAPES[shape]
    rows = read(f"faq.{format}", DUMPS[format](document))
    assert [(*row.questions, row.answer) for row in rows] == [RESET, CAFE]
    assert [row.metadata.get("category") for row in rows] == [category, category]


@pytest.mark.parametrize("name", ["faq.json", "faq.jsonl", "faq.txt", "stdin"])
def test_json_and_json_lines_are_told_apart_by_content(name):
    assert answered(name, json.dumps(RECORDS)) == [RESET, CAFE]
    assert answered(name, json.dumps({"faq": RECORDS}, indent=2)) == [RESET, CAFE]
    assert answered(name, "\n".join(map(json.dumps, RECORDS))) == [RESET, CAFE]


@pytest.mark.parametrize("format", DUMPS)
def test_a_code_fence_around_a_document_is_ignored(format):
    assert answered(f"faq.{format}", f"```{format}\n{DUMPS[format](RECORDS)}\n```\n") == [
        RESET,
        CAFE,
    ]


def test_keys_that_are_left_out_are_named():
    content = json.dumps(SHAPES["wrapped records"][0])
    assert "keys left out: 'version', 'meta'" in understood("faq.json", content)


def test_a_records_key_is_its_id():
    rows = read("faq.json", json.dumps({"reset": RECORDS[0], "places": {"cafe": RECORDS[1]}}))
    assert [row.id for row in rows] == ["reset", "places/cafe"]


def test_a_bare_list_is_many_entries_but_a_records_list_is_phrasings():
    assert len(read("faq.json", '{"questions": ["Why?", "How?"]}')) == 2
    [row] = read("faq.json", '[{"tag": "x", "patterns": ["Why?", "How?"], "responses": ["So"]}]')
    assert (row.questions, row.answer) == (("Why?", "How?"), "So")


def test_a_post_with_replies_is_one_entry():
    post = {"title": "Crash", "body": "E42", "answers": [{"text": "Update."}, {"text": "Reboot."}]}
    assert answered("posts.json", json.dumps([post])) == [("Crash", "Update.\n\nReboot.")]


def test_json_lines_need_not_be_alike():
    content = (
        '{"q": "Why?", "id": 7.0, "n": NaN}\n\n{"questions": ["How?"], "id": 123456789012345678901}'
    )
    assert [(row.id, row.questions, row.metadata) for row in read("faq.jsonl", content)] == [
        ("7", ("Why?",), {}),
        ("123456789012345678901", ("How?",), {}),
    ]


def test_faulty_records_are_reported_with_their_place():
    assert skipped("faq.jsonl", '{"q": "Why?"}\n{"q": \n7\n') == [
        "faq.jsonl, line 2: not valid JSON (Expecting value)",
        "faq.jsonl, line 3: it is not a JSON object",
    ]
    assert skipped("faq.json", '{"Help": [{"q": "Why?"}, {"answer": "So"}, {"qestion": "x"}]}') == [
        "faq.json, Help, item 2: it has no question",
        "faq.json, Help, item 3: it has no question",
    ]


def test_unknown_keys_are_not_taken_for_questions():
    content = '[{"frage": "Warum?", "antwort": "Darum"}]'
    with pytest.raises(InputError, match="--question-column"):
        read("faq.json", content)
    rows = answered("faq.json", content, question_column="frage", answer_column="antwort")
    assert rows == [("Warum?", "Darum")]


def test_yaml_scalars_stay_as_written():
    [row] = read("faq.yml", "- id: 007\n  question: NA\n  answer: No\n  opens: 9:30\n  note: ~\n")
    assert (row.id, row.questions, row.answer) == ("007", ("NA",), "No")
    assert row.metadata == {"opens": "9:30"}


def test_yaml_anchors_and_several_documents_are_read():
    content = "- &one {q: Why, a: So}\n- {<<: *one, q: How}\n---\n- {q: Who, a: Me}\n"
    assert answered("faq.yaml", content) == [("Why", "So"), ("How", "So"), ("Who", "Me")]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("faq.json", '{"Why?": "One", "Why?": "Two"}', "'Why\\?' stands twice"),
        ("faq.json", '[\n{"q": "Why?"},\n]', "line [23]: not valid JSON near"),
        ("faq.yaml", "- q: Why\n  a: So\n  q: How\n", "line 3: .*stands twice"),
        ("faq.yaml", "faq:\n\t- q: Why\n", "line 2: .*not tabs"),
        ("faq.yaml", "q: !!python/object/apply:os.getcwd []\n", "not valid YAML"),
        ("faq.yaml", "&loop [*loop]", "inside itself"),
    ],
)
def test_a_faulty_document_is_refused_with_the_cause(name, content, message):
    with pytest.raises(InputError, match=message):
        read(name, content)


@pytest.mark.parametrize(
    ("name", "depth"), [("faq.json", 100), ("faq.json", 100_000), ("faq.yaml", 100)]
)
def test_deep_nesting_is_refused(name, depth):
    with pytest.raises(LimitError, match="nests deeper than 64"):
        read(name, "[" * depth + "]" * depth)


def test_nesting_within_the_limit_is_read():
    content = '{"group":' * 60 + '{"Why?": "So"}' + "}" * 60
    assert answered("faq.json", content) == [("Why?", "So")]


def test_yaml_aliases_cannot_multiply_without_end():
    levels = [f"k{n}: &k{n} [{f'*k{n - 1},' * 9}]" for n in range(1, 12)]
    with pytest.raises(LimitError, match="expands past"):
        read("faq.yaml", "\n".join(["k0: &k0 [Why]", *levels]))


KEYS = st.sampled_from(
    ["question", "questions", "a", "id", "title", "metadata", "faq", "x", "Why?"]
)
SCALARS = st.sampled_from([None, True, 7, 1.5, "", "How?", "{", "[1]", "a:b"])
DOCUMENTS = st.recursive(
    SCALARS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4)
)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(DOCUMENTS)
def test_any_document_gives_rows_or_a_message_of_one_line(document):
    try:
        lines = [row.place for row in read("faq.json", json.dumps(document))]
    except InputError as error:
        lines = [str(error)]
    assert lines
    assert all(line.startswith("faq.json") and "\n" not in line for line in lines)
