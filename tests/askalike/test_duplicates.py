"""Duplicate groups, rulings, collapsed search, matching and the deduplicated export."""

import json

import numpy as np
import pytest

from askalike import Collection, InputError, NotFoundError
from indexer.decisions import read_decisions
from mappings.decisions import Ruling
from rescorer.comparer import Comparer
from tests.askalike.forum import QUESTIONS, command, entries, objects, sets, sets_of, table

BOTH = sets("phone phone2", "seat seat2")
WIFI = "Since the last update my laptop drops its wifi connection every few minutes, even at home."
REFUND = (
    "I sent the shoes back three weeks ago and the money has still not reached my bank account."
)


@pytest.fixture
def compared(monkeypatch):
    pairs, scores = [], Comparer.scores

    def watched(self, batch, *arguments):
        pairs.extend(batch)
        return scores(self, batch, *arguments)

    monkeypatch.setattr(Comparer, "scores", watched)
    return pairs


def ids_of(collection):
    return {frozenset(it.ids): it.group for it in collection.duplicates()}


def test_only_changes_are_compared_and_ids_stay(faq, compared):
    faq.add(entries())
    first = ids_of(faq)
    assert set(first) == BOTH
    compared.clear()
    assert ids_of(faq) == first
    assert compared == []

    new = "How could I change my phone number?"
    faq.add([{"id": "phone3", "question": new}])
    faq.put({"id": "seat2", "question": "Is there a student discount?"})
    assert sets_of(faq.stored_duplicates().items) == sets("phone phone2")
    assert ids_of(faq) == {
        frozenset(["phone", "phone2", "phone3"]): first[frozenset(["phone", "phone2"])]
    }
    assert all(new in pair for pair in compared)

    faq.delete(["phone", "phone2", "phone3"])
    faq.add([{"id": "egg2", "question": QUESTIONS["egg"]}])
    (group,) = faq.duplicates(full=True)
    assert group.group not in first.values()


def test_numbers_and_opposites_conflict_but_mere_differences_do_not(embedded):
    embedded.add(entries())
    pairs = [
        ("Why do I get error 4012?", "Why do I get error 4021?"),
        (QUESTIONS["on"], QUESTIONS["off"]),
        (QUESTIONS["egg"], QUESTIONS["seat"]),
    ]
    scores = embedded._stages().comparer.scores(pairs, np.zeros((3, 2, 384), np.float32))
    assert [it.conflicts for it in scores] == [True, True, False]


def test_short_texts_chains_and_boilerplate_make_no_false_groups(faq):
    short = ["发票", "退款", "cat", "dog", "why not?", "how so?", "???", "!!!", "👍"]
    steps = "I want to cancel my monthly gym membership online today".split()
    ends = "We need to renew our annual parking permit downtown tomorrow".split()
    chain = [" ".join(ends[:at] + steps[at:]) for at in range(len(steps) + 1)]
    frame = (
        "Hello everyone, I am new to this forum and I have searched the archive without any luck. "
        "{} Thank you all very much in advance for your help, it is greatly appreciated."
    )
    framed = [frame.format(QUESTIONS[it]) for it in ("phone", "egg", "seat")]
    faq.add({"id": text, "question": text} for text in (*short, *chain, *framed))

    groups = sets_of(faq.duplicates())
    assert all(group <= set(chain) and not {chain[0], chain[-1]} <= group for group in groups)


def test_identical_texts_are_one_group_without_being_compared(faq, compared):
    faq.add(
        {"id": f"{text}{n}", "question": text} for text in ("退款", "why not?") for n in range(150)
    )
    assert [set(it.questions) for it in faq.duplicates()] in (
        [{"退款"}, {"why not?"}],
        [{"why not?"}, {"退款"}],
    )
    assert [len(it.ids) for it in faq.stored_duplicates().items] == [150, 150]
    assert len(compared) <= 1


def test_texts_that_the_encoder_cannot_read_are_found_by_their_bands(tmp_path):
    texts = {"a": "怎么修改登录密码？", "b": "怎么 修改，登录密码", "c": "如何开具发票？"}
    with Collection(store=tmp_path, encoder="english") as collection:
        collection.add(entries(texts))
        assert sets_of(collection.duplicates()) == sets("a b")


def test_a_body_outweighs_its_title(embedded):
    form = "Please describe your problem here, and say which version of the app you are using."
    posts = {
        "help1": ("Please help", WIFI),
        "help2": ("Please help", REFUND),
        "help3": ("Please help", ""),
        "long1": (
            "Can somebody please help me with this problem?",
            "My printer only prints blanks.",
        ),
        "long2": ("Can somebody please help me with this problem?", "My oven will not heat up."),
        "code1": ("Error when scanning a bike", "When I scan a bike the app shows error 4012."),
        "code2": ("Error when scanning a bike", "When I scan a bike the app shows error 4021."),
        "blank1": (
            "My printer only prints blank pages",
            "Every page comes out of the printer white, though the ink is full.",
        ),
        "blank2": (
            "My printer only prints blank pages",
            "I put in new ink, but the printer still gives me white pages.",
        ),
        "wifi1": ("Wifi keeps dropping", WIFI),
        "wifi2": ("Laptop loses its wireless connection after the update", WIFI),
    } | {id: (question, form) for id, question in QUESTIONS.items()}
    embedded.add({"id": id, "question": title, "body": body} for id, (title, body) in posts.items())
    assert sets_of(embedded.duplicates()) == BOTH | sets("help1 wifi1 wifi2", "blank1 blank2")


def test_an_entry_is_matched_by_any_phrasing_and_one_with_an_answer_is_canonical(embedded):
    phrasings = ["I have a new mobile", QUESTIONS["phone"]]
    embedded.add([{"id": "a", "question": QUESTIONS["phone2"]}])
    embedded.add([{"id": "b", "questions": phrasings, "answer": "In Settings."}])
    assert [it.ids for it in embedded.duplicates()] == [["b", "a"]]


def test_rulings_outlast_reruns_edits_and_rebuilds_until_withdrawn(faq, faq_store):
    faq.add(entries(twin=QUESTIONS["egg"]))
    faq.duplicates()
    waiting = faq.review_queue().total
    faq.rule("phone2", "phone", same=False)
    faq.rule("egg", "twin", same=False)
    faq.rule("on", "seat", same=True)
    assert faq.review_queue().total == waiting - 2
    assert Ruling("on", "seat", True) in read_decisions(faq_store, Ruling)

    ruled = sets("seat seat2 on")
    assert sets_of(faq.duplicates()) == ruled
    faq.put({"id": "on", "question": "Switch on renewal"})
    faq.rebuild()
    assert sets_of(faq.duplicates()) == sets_of(faq.duplicates(full=True)) == ruled

    faq.withdraw_ruling("phone", "phone2")
    faq.withdraw_ruling("on", "seat")
    assert sets_of(faq.duplicates()) == BOTH


def test_the_queue_has_the_least_certain_first_and_says_why(embedded):
    embedded.add(entries(twin=QUESTIONS["egg"]))
    assert embedded.review_queue().made is None
    embedded.duplicates()
    queue = embedded.review_queue().items
    doubts = [abs(it.score - 0.5) for it in queue]
    assert doubts == sorted(doubts)
    assert (queue[-1].a.id, queue[-1].b.id, queue[-1].score) == ("egg", "twin", 1)
    assert embedded.review_queue(offset=1, limit=1).items == queue[1:2]
    embedded.delete("twin")
    assert embedded.review_queue().items == queue[:-1]


def test_a_threshold_holds_for_later_runs(embedded):
    embedded.add(entries(twin=QUESTIONS["egg"]))
    assert sets_of(embedded.duplicates(threshold=1)) == sets("egg twin")
    assert sets_of(embedded.duplicates()) == sets("egg twin")
    assert sets_of(embedded.duplicates(threshold=0.5)) == BOTH | sets("egg twin")


def test_collapsed_pages_show_each_group_once(faq):
    faq.add(entries() + entries({f"copy{n}": QUESTIONS["phone"] for n in range(30)}))
    faq.duplicates()

    def page(**options):
        return [it.id for it in faq.search(QUESTIONS["phone2"], collapse=True, **options).hits]

    whole = page(top=50)
    assert len(whole) == 5
    assert page(top=2) + page(top=2, offset=2) + page(top=2, offset=4) == whole
    faq.put({"id": "copy0", "question": "Where is my parcel?"})
    assert len(page(top=50)) == 6


@pytest.mark.parametrize("encoder", ["english", "multilingual"])
def test_one_collection_is_matched_against_another_whatever_its_encoder(embedded, encoder):
    embedded.add(entries({"1": QUESTIONS["phone2"], "2": QUESTIONS["off"], "3": QUESTIONS["off"]}))
    with Collection("other", store=embedded.settings.store, encoder=encoder) as other:
        other.add(entries({id: QUESTIONS[id] for id in ("phone", "on", "seat", "seat2")}))
        assert [(it.a.id, it.b.id) for it in embedded.duplicates_in(other)] == [("1", "phone")]
    (line,) = objects(embedded, "duplicates", "--against", "other")
    assert line["b"]["question"] == QUESTIONS["phone"]


def test_the_export_loses_no_phrasing_and_no_answer_unless_told_to(embedded, tmp_path):
    answers = {"phone2": "In Settings.", "seat": "Use the lever.", "seat2": "Ask at the desk."}
    embedded.add(it | {"answer": answers.get(it["id"], "")} for it in entries())
    file = tmp_path / "out.jsonl"

    def exported(*options):
        told = command(embedded, "duplicates", "--export", file, *options).stderr
        return {
            it["id"]: it["questions"] for it in map(json.loads, file.read_bytes().splitlines())
        }, told

    kept, told = exported()
    assert set(kept) == set(QUESTIONS) - {"phone"}
    assert kept["phone2"] == [QUESTIONS["phone2"], QUESTIONS["phone"]]
    assert "keeps 1 with an answer" in told
    kept, _ = exported("--drop-answers")
    assert len(kept) == 5
    assert {it for own in kept.values() for it in own} == set(QUESTIONS.values())
    assert embedded.status().entries == len(QUESTIONS)


def test_the_command_in_each_form(embedded):
    embedded.add(entries({"a": "=1+1 is wrong", "b": "=1+1 is wrong", "c": QUESTIONS["egg"]}))
    assert [(it["group"], it["ids"]) for it in objects(embedded, "duplicates")] == [(1, ["a", "b"])]
    assert "Group 1: =1+1 is wrong  [a]" in command(embedded, "duplicates").stdout
    rows = table(command(embedded, "duplicates", "--csv", "-").stdout_bytes)
    assert [(it["id"], it["question"]) for it in rows] == [(id, "'=1+1 is wrong") for id in "ab"]
    assert len(objects(embedded, "search", "1+1", "--collapse")[0]["hits"]) == 2
    assert len(objects(embedded, "duplicates", "--review")) == 1
    command(embedded, "rule", "a", "b", "--different")
    assert objects(embedded, "duplicates") == objects(embedded, "duplicates", "--review") == []


def test_mistakes_are_named(embedded):
    with pytest.raises(NotFoundError, match="no collection"):
        embedded.duplicates()
    embedded.add(entries())
    for error, cause, mistake in [
        (NotFoundError, "no entry 'x'", lambda: embedded.rule("egg", "x", same=True)),
        (InputError, "two entries", lambda: embedded.rule("egg", "egg", same=True)),
        (NotFoundError, "no ruling", lambda: embedded.withdraw_ruling("egg", "on")),
        (InputError, "threshold", lambda: embedded.duplicates(threshold=0)),
        (InputError, "itself", lambda: embedded.duplicates_in(embedded)),
        (InputError, "offset", lambda: embedded.stored_duplicates(offset=-1)),
    ]:
        with pytest.raises(error, match=cause):
            mistake()
    embedded.delete(list(QUESTIONS))
    assert embedded.duplicates() == []
