"""Synonyms and feedback."""

import pytest

from askalike import InputError, NotFoundError
from tests.askalike.help_centre import BANK, found, rows

JARGON = "the plastic went walkabout"
THINGS = "bag cup fork box toy tray lid pipe comb chair bottle bucket sheet ruler".split()


def test_synonyms_apply_to_entries_queries_and_comparisons(embedded, encoded):
    embedded.add([*rows(), {"id": "mfa", "question": "How do I set up ZQ?"}])
    encoded.clear()
    embedded.set_synonyms([["ZQ", "two-step verification"]])

    assert set(encoded) == {"How do I set up two-step verification?"}
    for result in embedded.search_many(["set up two-step verification", "set up zq"]):
        assert result.hits[0].question == "How do I set up ZQ?"
    assert embedded.compare("What is ZQ?", "What is two-step verification?").score == 1

    embedded.set_synonyms([])
    assert embedded.synonyms() == []
    assert embedded.compare("What is ZQ?", "What is two-step verification?").score < 1


def test_synonyms_can_be_set_before_there_are_entries(embedded):
    embedded.set_synonyms([["zorblax", "interest rate"]])
    with pytest.raises(NotFoundError, match="`askalike index FILE` makes one"):
        embedded.status()
    embedded.add(rows())
    assert embedded.search("What is the zorblax on savings?").verdict == "answer"


@pytest.mark.parametrize(
    ("groups", "cause"),
    [
        (["PIN", "passcode"], "group 1 needs two names or more"),
        ([["PIN", "code"], ["card"]], "group 2 needs two names or more"),
        ([["PIN", "**"]], "group 1 needs two names or more"),
        ([["PIN", " "]], "blank"),
        ([["PIN", "code"], ["ｐｉｎ", "tack"]], "is in synonym groups 1 and 2"),
    ],
)
def test_a_mistaken_synonym_list_leaves_the_old_one(embedded, groups, cause):
    embedded.set_synonyms([["cheque", "check"]])
    with pytest.raises(InputError, match=cause):
        embedded.set_synonyms(groups)
    assert embedded.synonyms() == [["cheque", "check"]]


def test_a_confirmed_query_is_learned_but_never_shown_and_can_be_taken_back(embedded):
    embedded.add(rows())
    generation, before = embedded.status().generation, embedded.search(JARGON)

    embedded.feedback(JARGON, "lost")
    embedded.maintain()
    result = embedded.search(JARGON)
    assert (result.verdict, result.hits[0].phrasing) == ("answer", BANK["lost"][0])
    assert embedded.status().generation == generation

    embedded.feedback(JARGON, "lost", right=False)
    embedded.maintain()
    assert embedded.search(JARGON).verdict == before.verdict != "answer"


def test_a_confirmed_query_finds_an_entry_that_it_is_nothing_like(embedded):
    lookalikes = [{"question": f"Where has the plastic {thing} gone?"} for thing in THINGS]
    embedded.add(rows() + lookalikes)
    assert "hours" not in found(embedded, JARGON, top=10)

    embedded.feedback(JARGON, "hours")
    embedded.maintain()
    best, *others = found(embedded, f"{JARGON.capitalize()}!", top=30)
    assert (best, others.count("hours"), len(others)) == ("hours", 0, 25)
    assert found(embedded, JARGON, filter={"team": "none"}) == []


def test_feedback_needs_an_entry_and_goes_with_it(embedded):
    embedded.add(rows()[:2])
    embedded.feedback(JARGON, "lost")
    embedded.maintain()
    embedded.delete("lost")

    assert found(embedded, JARGON) == ["password"]
    with pytest.raises(NotFoundError, match="there is no entry 'lost'"):
        embedded.feedback(JARGON, "lost")
