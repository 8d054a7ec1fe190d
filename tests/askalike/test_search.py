"""What a search returns on every store: hits, pages, filters and explanations."""

import pytest

from askalike import InputError, LimitError, NotFoundError
from mappings import limits
from tests.askalike.help_centre import BANK, CHINESE_BANK, found, rows, saved
from tests.askalike.samples import entries


def test_pages_add_up_to_one_large_page_with_every_entry_once(faq):
    faq.add(entries(23))
    for query in ("cancel an invoice", "😀"):
        whole = faq.search(query, top=10**6)
        pages = [faq.search(query, top=8, offset=offset) for offset in (0, 8, 16, 24)]

        assert [hit for page in pages for hit in page.hits] == whole.hits
        assert {page.verdict for page in pages} == {whole.verdict}
        assert sorted(hit.id for hit in whole.hits) == sorted(it["id"] for it in entries(23))
        scores = [hit.score for hit in whole.hits]
        assert scores == sorted(scores, reverse=True)
        assert 0 <= scores[-1] <= scores[0] <= 1


def test_a_filter_finds_its_five_behind_more_matches_than_any_search_returns(faq):
    crowd = [
        {"id": f"c{number}", "question": BANK["password"][0], "number": number}
        for number in range(limits.HITS + 200)
    ]
    faq.add(crowd + [row | {"plan": "rare"} for row in rows()[-5:]])

    query = "reset my password"
    assert sorted(found(faq, query, filter={"plan": "rare"}, top=9)) == sorted([*BANK][-5:])
    assert sorted(found(faq, query, filter={"number": {"gt": 8, "lte": 10}})) == ["c10", "c9"]
    unknown = faq.search(query, filter={"no such key": "rare"})
    assert (unknown.verdict, unknown.hits) == ("none", [])
    with pytest.raises(LimitError, match="1,001 hits; the limit is 1,000"):
        faq.search(query, top=limits.HITS + 1)


def test_an_entry_with_many_phrasings_cannot_fill_the_shortlist(faq):
    phrasings = [f"Reset my password, attempt {number}" for number in range(120)]
    faq.add([{"id": "many", "questions": phrasings}, *rows()[:4]])

    hits = faq.search("reset my password", explain=True).hits
    assert sorted(hit.id for hit in hits) == sorted(["many", *[*BANK][:4]])
    assert all(hit.explanation.mimm is not None for hit in hits)


def test_every_source_retrieves_alone_and_the_explanation_names_them(faq, tmp_path):
    faq.index(saved(tmp_path / "faq.csv", entries(40)))
    sources = {"embedding", "tokens", "minhash_bands", "topics"}
    query = "Can I renew a passport photo?"

    for source in sources:
        (hit,) = faq.search("renew the photo", sources=[source], top=1, explain=True).hits
        assert list(hit.explanation.sources) == [source]
    (hit,) = faq.search(query, top=1, explain=True).hits
    assert hit.question == "How do I renew my photo?"
    assert hit.explanation.sources.keys() >= {"embedding", "tokens"}
    assert 0 < hit.explanation.mimm <= 1
    assert ("renew", "renew") in hit.explanation.aligned


def test_either_language_finds_its_answer_however_it_is_written(faq):
    faq.add(rows() + rows(CHINESE_BANK))
    queries = {
        "wire funds to another country": "abroad",
        "ＯＰＥＮＩＮＧ　ＨＯＵＲＳ of branches": "hours",
        "<p>download <b>statements</b></p>": "statement",
        "我要開發票": "发票",
        "贷款怎么申请": "loan",
    }
    assert {it.query: it.hits[0].id for it in faq.search_many(queries)} == queries


def test_a_post_is_found_by_an_error_string_in_its_body(embedded):
    body = "<p>The log says <code>ECONNRESET</code> every night.</p>"
    embedded.add([*rows(), {"id": "post", "question": "Something is wrong", "body": body}])
    (hit,) = embedded.search("ECONNRESET", top=1).hits
    assert (hit.id, hit.body) == ("post", body)


def test_a_score_is_the_same_alone_in_a_batch_and_whatever_top_is(embedded):
    embedded.add(rows())
    queries = ["forgot password", "Is there a cap on daily cash withdrawals at machines?", "loan"]
    for query, together in zip(queries, embedded.search_many(queries, top=12), strict=True):
        (alone,) = embedded.search(query, top=1).hits
        assert alone.id == together.hits[0].id
        assert alone.score == pytest.approx(together.hits[0].score, abs=0.01)


def test_changing_a_hit_changes_no_later_one(embedded):
    embedded.add([rows()[0] | {"tags": ["login"]}])
    embedded.search("password").hits[0].metadata["tags"].append("mine")
    assert embedded.search("password").hits[0].metadata == {"tags": ["login"]}


def test_a_missing_collection_is_an_error_and_an_emptied_one_has_no_hits(faq):
    with pytest.raises(NotFoundError, match=f"there is no collection '{faq.name}'"):
        faq.search("password")
    assert faq.name not in faq.collections()

    faq.add(rows()[:1])
    faq.delete("password")
    result = faq.search("password")
    assert (result.verdict, result.hits) == ("none", [])


def test_a_mistaken_search_is_refused_with_its_cause(embedded):
    embedded.add(rows()[:1])
    for query, options, cause in [
        (" \n", {}, "the question is blank"),
        (None, {}, "a question is text"),
        ("a" * 10_001, {}, "10,001 characters; the limit is 10,000"),
        ("card", {"top": -1}, "neither can be negative"),
        ("card", {"precision": 90}, "must be from 0.5 to 1"),
        ("card", {"precision": float("nan")}, "must be from 0.5 to 1"),
        ("card", {"sources": ["bm25"]}, "'bm25' is not a source; the sources are embedding"),
    ]:
        with pytest.raises(InputError, match=cause):
            embedded.search(query, **options)
    with pytest.raises(InputError, match="takes a list of queries"):
        embedded.search_many("card")


def test_a_draft_is_compared_with_the_nearest_of_many_phrasings(embedded):
    phrasings = [entry["question"] for entry in entries(60)]
    embedded.add([{"id": "all", "questions": phrasings}])
    for phrasing in phrasings[::7]:
        (hit,) = embedded.asked(phrasing.replace("How do", "How can")).hits
        assert (hit.phrasing, hit.duplicate) == (phrasing, True)
