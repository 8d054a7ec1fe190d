import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from indexer.readers import Pair, Query, ReadOptions, holds_pairs, read_pairs, read_queries
from mappings.errors import InputError
from tests.indexer.readers.files import file, workbook

AWKWARD = [
    '"',
    "Q: why?",
    "A: so",
    "a,b",
    "a\tb",
    "# Why?",
    '{"q": 1}',
    "question",
    "x\u2028y",
    "<html>",
]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.sampled_from([*AWKWARD, "", "  "]), max_size=6))
def test_plain_text_gives_one_query_for_each_line_that_is_not_blank(lines):
    queries = read_queries(file("queries.txt", "\r\n".join(lines)))
    assert [query.text for query in queries] == [line for line in lines if line.strip()]


def test_standard_input_is_plain_text_unless_it_declares_otherwise():
    lines = ["why?,because", "how?,so"]
    assert list(read_queries(file("stdin", "\n".join(lines)))) == list(map(Query, lines))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("q.jsonl", '{"text": "Why?", "label": 7}\n{"text": "Soup", "label": null}'),
        ("stdin", '{"text": "Why?", "label": "7"}\n{"text": "Soup"}'),
        ("q.json", '[{"query": "Why?", "expected": "7"}, {"query": "Soup"}]'),
        ("q.csv", "id,query,expected\n1,Why?,7\n2,Soup,\n"),
        ("q.csv", "text,category\nWhy?,7\nSoup,\n"),
        ("q.csv", "question,query\n7,Why?\n,Soup\n"),
        ("q.txt", "text\tlabel\nWhy?\t7\nSoup\t\n"),
        ("q.tsv", "Why?\t7\nSoup\t\n"),
        ("q.xlsx", workbook(S=[("问题", "标签"), ("Why?", 7), ("Soup",)])),
    ],
    ids=range(9),
)
def test_labelled_queries_are_read_from_any_table(name, content):
    assert list(read_queries(file(name, content))) == [Query("Why?", "7"), Query("Soup", None)]
    assert not holds_pairs(file(name, content))


def test_flags_name_the_query_and_its_label():
    options = ReadOptions(question_column="said", id_column="meant")
    queries = read_queries(file("q.csv", "meant,said\n7,Why?\n"), options)
    assert list(queries) == [Query("Why?", "7")]


def test_a_query_that_cannot_be_read_stops_the_file():
    with pytest.raises(InputError, match="line 2: not valid JSON"):
        list(read_queries(file("q.jsonl", '{"text": "Why?"}\n{"text"\n')))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("p.csv", "a,b,label\nWhy?,How come?,1\nWho?,When?,0\n"),
        (
            "p.csv",
            "id,qid1,question2,question1,is_duplicate\n1,2,How come?,Why?,yes\n3,4,When?,Who?,no",
        ),
        ("p.csv", "句子1;句子2;标签\nWhy?;How come?;是\nWho?;When?;否\n"),
        ("p.txt", "Why?\tHow come?\t1\nWho?\tWhen?\t0\n"),
        ("stdin", "1\tWhy?\tHow come?\n0\tWho?\tWhen?\n"),
        (
            "p.jsonl",
            '{"a":"Why?","b":"How come?","label":true}\n{"a":"Who?","b":"When?","label":0}',
        ),
        ("p.json", '[["Why?", "How come?", 1], ["Who?", "When?", 0]]'),
        (
            "p.yaml",
            "- {text_a: 'Why?', text_b: 'How come?', same: y}\n"
            "- {text_a: 'Who?', text_b: 'When?', same: n}",
        ),
    ],
    ids=range(8),
)
def test_pairs_are_read_under_their_usual_names(name, content):
    assert holds_pairs(file(name, content))
    assert list(read_pairs(file(name, content))) == [
        Pair("Why?", "How come?", True),
        Pair("Who?", "When?", False),
    ]


def test_pairs_need_no_label():
    assert list(read_pairs(file("p.csv", "A,B\nWhy?,How?\n"))) == [Pair("Why?", "How?", None)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b,label\nWhy?,How?,0.7\n", "line 2: the label is '0.7'"),
        ("a,b\nWhy?,\n", "line 2: 'b' is blank"),
        ("q,a\nWhy?,So\n", "pairs need the columns a and b, but it has 'q', 'a'"),
    ],
)
def test_a_faulty_pair_is_named(content, message):
    with pytest.raises(InputError, match=message):
        list(read_pairs(file("p.csv", content)))
