"""Answer, suggest or none, on cases that are clear to any reader."""

import pytest

from askalike import Collection
from tests.askalike.help_centre import BANK, CHINESE_BANK, rows

BANKS = {
    "english": rows(),
    "chinese": rows(CHINESE_BANK),
    "one english entry": rows()[:1],
    "one chinese entry": rows(CHINESE_BANK)[:1],
}
NOT_FOR_A_BANK = [
    "How long should I roast a chicken?",
    "红烧肉怎么做才好吃？",
    "hello",
    "Good morning!",
    "你好",
    "在吗？",
    "???",
    "。。。",
    "😀👍",
    "\u200b\ud800",
]


@pytest.fixture(scope="module")
def banks(tmp_path_factory):
    store = tmp_path_factory.mktemp("store")
    banks = {name: Collection(name.replace(" ", "-"), store=store) for name in BANKS}
    for name, bank in banks.items():
        bank.add(BANKS[name])
    yield banks
    for bank in banks.values():
        bank.close()


@pytest.mark.parametrize("bank", BANKS)
def test_cooking_greetings_and_symbols_get_no_answer_but_hits_are_listed(banks, bank):
    results = list(banks[bank].search_many(NOT_FOR_A_BANK))
    assert {it.query: it.hits[0].score for it in results if it.verdict != "none"} == {}
    assert all(result.hits for result in results)


@pytest.mark.parametrize(
    ("bank", "query", "entry"),
    [
        ("english", "how do i close my account", "close"),
        ("english", "How can I reset my password?", "password"),
        ("one english entry", "How can I reset my password?", "password"),
        ("chinese", "如何修改登录密码", "密码"),
        ("one chinese entry", "如何修改登录密码", "密码"),
    ],
)
def test_a_close_rewording_is_answered(banks, bank, query, entry):
    result = banks[bank].search(query)
    assert (result.verdict, result.hits[0].id) == ("answer", entry)


def test_asking_for_more_precision_only_takes_answers_away(banks):
    queries = ["How can I reset my password?", "lost card", "borrowing", "rates", "my new house"]
    loose, usual, strict = (
        {
            it.query
            for it in banks["english"].search_many(queries, precision=p)
            if it.verdict == "answer"
        }
        for p in (0.5, 0.9, 1)
    )
    assert loose >= usual >= strict
    assert loose > strict


def test_equally_good_entries_with_different_answers_are_only_suggested(embedded):
    question, answer = BANK["hours"]
    embedded.add([*rows(), {"id": "twin", "question": question, "answer": answer}])
    assert embedded.search(question).verdict == "answer"

    embedded.put({"id": "twin", "question": question, "answer": "All day and all night."})
    for result in embedded.search_many([question, "When are the branches open?"], precision=0.5):
        assert result.verdict == "suggest"
        assert {hit.id for hit in result.hits[:2]} == {"hours", "twin"}


def test_a_blank_answer_is_only_suggested_unless_no_entry_has_one(embedded):
    question = BANK["loan"][0]
    embedded.add([row | {"answer": ""} for row in rows()])
    assert embedded.search(question).verdict == "answer"

    embedded.add(rows()[:1])
    assert embedded.search(question).verdict == "suggest"

    embedded.delete("password")
    embedded.maintain()
    assert embedded.search(question).verdict == "answer"


def test_very_short_texts_are_not_duplicates_of_one_another(embedded):
    texts = ["发票", "退款", "cat", "why not?", "is it?", "😀", "?"]
    pairs = [(a, b) for place, a in enumerate(texts) for b in texts[:place]]
    assert [(it.a, it.b) for it in embedded.compare_many(pairs) if it.duplicate] == []
    assert not embedded.exists()
