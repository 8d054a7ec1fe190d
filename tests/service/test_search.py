import asyncio
import threading
from dataclasses import asdict

import pytest

from askalike import Collection, InputError
from askalike.service.batching import Batcher
from indexer.decisions import read_decisions
from mappings.decisions import Feedback
from tests.service.running import FAQ

HELP = "/v1/collections/help"


@pytest.fixture
def collection(client):
    with Collection("help", store=client.app.state.service.settings.store) as collection:
        yield collection


def test_a_search_is_answered_as_the_library_answers_it(client, collection):
    options = {"top": 1, "offset": 1, "filter": {"topic": "orders"}}
    reply = client.post(f"{HELP}/search", json={"query": "track my parcel", **options})
    assert reply.json() == asdict(collection.search("track my parcel", **options))
    assert [hit["id"] for hit in reply.json()["hits"]] == ["refund"]


def test_an_explanation_aligns_the_words(client):
    reply = client.post(f"{HELP}/search", json={"query": "reset the password", "explain": True})
    assert ["password", "password"] in reply.json()["hits"][0]["explanation"]["aligned"]


def test_a_batch_is_answered_in_order(client):
    queries = [entry["question"] for entry in FAQ]
    results = client.post(f"{HELP}/search/batch", json={"queries": queries}).json()["results"]
    assert [it["hits"][0]["id"] for it in results] == [entry["id"] for entry in FAQ]


def test_a_draft_question_shows_its_duplicate_but_not_the_entry_being_edited(client):
    def asked(question, **options):
        return client.post(f"{HELP}/asked", json={"question": question, **options}).json()

    found = asked("How can I reset my password?")
    assert (found["duplicate"], found["hits"][0]["id"]) == (True, "reset")
    assert not asked("How can I reset my password?", exclude="reset")["duplicate"]
    assert not asked("Do you sell gift cards?")["duplicate"]


@pytest.mark.parametrize("path", [f"{HELP}/compare", "/v1/compare"])
def test_a_comparison_gives_its_reasons(client, path):
    found = client.post(path, json={"a": "What is error 4012?", "b": "What is error 4021?"}).json()
    assert not found["duplicate"]
    assert "4012" in found["reasons"][0]


def test_feedback_is_kept(client, base, collection_name):
    client.post(f"{base}/entries", json={"entries": FAQ})
    feedback = {"query": "locked out", "id": "reset"}
    assert client.post(f"{base}/feedback", json=feedback).status_code == 204
    assert client.post(f"{base}/feedback", json=feedback | {"id": "none"}).status_code == 404
    store = client.app.state.service.backlog.journal(collection_name).store
    assert read_decisions(store, Feedback) == [Feedback("locked out", "reset")]


def test_searches_under_load_share_batches_but_no_results_or_errors(collection, monkeypatch):
    sizes, search_many, all_sent = [], collection.search_many, threading.Event()

    def slowed(queries, **options):
        all_sent.wait()
        sizes.append(len(queries))
        return search_many(queries, **options)

    asked = [(it["question"], {"top": top}) for it in FAQ * 4 for top in (1, 2)]
    alone = [collection.search(query, **options) for query, options in asked]
    mistakes = [(" ", {"top": 1}), ("parcel", {"top": 1, "filter": {"rank": {"near": 1}}})]
    monkeypatch.setattr(collection, "search_many", slowed)

    async def search_all():
        batcher = Batcher()
        searches = (batcher.search(collection, query, **it) for query, it in asked + mistakes)
        together = asyncio.gather(*searches, return_exceptions=True)
        asyncio.get_running_loop().call_soon(all_sent.set)
        return await together

    *results, blank, misfiltered = asyncio.run(search_all())
    assert isinstance(blank, InputError)
    assert isinstance(misfiltered, InputError)
    assert [it.query for it in results] == [query for query, _ in asked]
    for result, expected in zip(results, alone, strict=True):
        scores = {hit.id: hit.score for hit in expected.hits}
        assert {hit.id: hit.score for hit in result.hits} == pytest.approx(scores, abs=0.01)
    assert max(sizes) >= 10


def test_metrics_count_requests_without_their_text(client):
    def count():
        series = 'askalike_request_seconds_count{route="search",status="200"} '
        return float(client.get("/metrics").text.partition(series)[2].split()[0])

    client.post(f"{HELP}/search", json={"query": "a private matter"})
    before = count()
    client.post(f"{HELP}/search", json={"query": "a private matter"})
    client.get("/a-private-matter")
    assert count() == before + 1
    assert "private" not in client.get("/metrics").text
