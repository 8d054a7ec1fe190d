"""What the FAQ is missing."""

import pytest

from askalike import Collection, InputError, NotFoundError
from tests.askalike.forum import command, entries, objects, table
from tests.askalike.help_centre import BANK, rows

DOG = ["Can I bring my dog?", "Are dogs allowed?", "can i bring my dog", "May I bring a dog along?"]
EGG = ["How long should I boil an egg?", "How many minutes to boil eggs?"]
ANSWERED = [BANK["password"][0]] * 5
QUERIES = [*EGG, *DOG, DOG[0], *ANSWERED, "Who won the World Cup?", *["hello", "thanks!", "?"] * 3]


def summary(gaps):
    return [
        (it.count, "dog" if it.question in DOG else "egg" if it.question in EGG else it.question)
        for it in gaps
    ]


def test_recurring_unanswered_questions_are_ranked_until_they_are_answered(faq):
    faq.add(rows())
    dog, egg = gaps = faq.gaps(QUERIES)
    assert summary(gaps) == [(5, "dog"), (2, "egg")]
    assert set(dog.examples) == set(DOG) - {"can i bring my dog"}
    assert dog.nearest.id in BANK
    assert faq.stored_gaps().items == gaps
    assert faq.stored_gaps(offset=1).items == [egg]

    faq.add([{"questions": dog.examples, "answer": "Yes, on a lead."}])
    assert summary(faq.gaps(min_count=1)) == [(2, "egg"), (1, "Who won the World Cup?")]


def test_queries_are_kept_only_when_told_to_and_can_be_erased(faq, faq_store):
    faq.add(rows())
    list(faq.search_many(DOG))
    assert faq.gaps() == []
    for query in (*DOG, *EGG, ANSWERED[0]):
        faq.record_unanswered(query)
    dog, egg = faq.gaps()
    assert summary(faq.gaps()) == [(4, "dog"), (2, "egg")]

    faq.close_gap(dog.gap)
    assert faq.stored_gaps().items == faq.gaps() == [egg]
    faq.forget_queries()
    assert faq.gaps() == []
    kept = [*faq_store.scan_items("run/"), *faq_store.scan_items("unanswered/")]
    assert not any(b"boil" in it.value or b"password" in it.value for it in kept)


def test_questions_in_a_language_that_the_encoder_cannot_read_make_separate_gaps(embedded):
    embedded.add(rows())
    gaps = embedded.gaps(["怎么开发票", "如何开发票？", "发票怎么开", "押金怎么退", "怎么退押金"])
    assert [(it.count, "发票" in it.question) for it in gaps] == [(3, True), (2, False)]


def test_the_command_in_each_form(embedded, tmp_path):
    embedded.add(rows())
    file = tmp_path / "queries.txt"
    file.write_text("\n".join([*QUERIES, *["=SUM(pizza toppings)"] * 3]))
    first, *_ = objects(embedded, "gaps", "--queries", file)
    assert (first["count"], first["examples"][0]) == (5, first["question"])
    assert f"5 ×  {first['question']}" in command(embedded, "gaps").stdout
    sheet = table(command(embedded, "gaps", "--top", 2, "--csv", "-").stdout_bytes)
    assert [it["question"] for it in sheet] == [first["question"], "'=SUM(pizza toppings)"]

    with Collection("forum", store=embedded.settings.store) as forum:
        forum.add(entries(dict(enumerate([*EGG, *ANSWERED], 1))))
    assert [it["count"] for it in objects(embedded, "gaps", "--from", "forum")] == [2]


def test_mistakes_are_named_and_lose_nothing(embedded):
    embedded.add(rows())
    gaps = embedded.gaps(EGG)
    absent = Collection("absent", store=embedded.settings.store)
    for error, cause, mistake in [
        (InputError, "a list of queries", lambda: embedded.gaps("one")),
        (InputError, "blank", lambda: embedded.gaps([" "])),
        (InputError, "another collection", lambda: embedded.gaps(forum=embedded)),
        (NotFoundError, "no collection 'absent'", lambda: embedded.gaps(forum=absent)),
        (NotFoundError, "no collection 'absent'", lambda: absent.record_unanswered("why?")),
        (NotFoundError, "no gap 'x'", lambda: embedded.close_gap("x")),
    ]:
        with pytest.raises(error, match=cause):
            mistake()
    assert embedded.stored_gaps().items == gaps
