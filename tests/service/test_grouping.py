"""Duplicates, clusters and gaps over HTTP."""

import pytest

from tests.askalike.forum import POSTS, QUESTIONS, entries, table
from tests.service.running import FAQ, bearer, client_of, ended

DOG = ["Can I bring my dog?", "Are dogs allowed?"]


def filled(client, base, rows):
    client.post(f"{base}/entries", json={"entries": rows}).raise_for_status()


def result_of(client, path, **body):
    job = ended(client, client.post(path, json=body or None))
    assert job["state"] == "done", job
    return job["result"]


def test_a_moderator_reviews_and_rules(client, base):
    filled(client, base, entries())
    assert client.get(f"{base}/duplicates").json() == {
        "items": [],
        "total": 0,
        "next": None,
        "made": None,
    }
    assert result_of(client, f"{base}/duplicates") == {"groups": 2, "entries": 4}
    assert client.get(f"{base}/duplicates", params={"limit": 1}).json()["next"] == 1
    assert len(table(client.get(f"{base}/duplicates", params={"format": "csv"}).content)) == 4
    assert len(client.get(f"{base}/duplicates/export").text.splitlines()) == 5
    search = {"query": "phone", "top": 9, "collapse": True}
    assert len(client.post(f"{base}/search", json=search).json()["hits"]) == 5

    pair = {"a": "phone", "b": "phone2"}

    def is_waiting():
        queue = client.get(f"{base}/duplicates/review").json()["items"]
        return pair in [{side: it[side]["id"] for side in "ab"} for it in queue]

    assert is_waiting()
    assert client.post(f"{base}/rulings", json=pair | {"same": False}).status_code == 204
    assert not is_waiting()
    assert result_of(client, f"{base}/duplicates")["groups"] == 1
    assert client.delete(f"{base}/rulings", params=pair).status_code == 204
    assert client.delete(f"{base}/rulings", params=pair).status_code == 404


def test_a_collection_is_matched_against_another(client, base):
    filled(client, base, entries({"a": FAQ[0]["question"], "b": QUESTIONS["egg"]}))
    result = result_of(client, f"{base}/duplicates/match", against="help")
    assert result == {"matched": 1, "matches": [{"a": "a", "b": "reset", "score": 1}]}


def test_a_cluster_opens_into_its_questions(client, base):
    filled(client, base, POSTS)
    assert result_of(client, f"{base}/clusters", k=3) == {"clusters": 3, "entries": 30}
    first = client.get(f"{base}/clusters").json()["items"][0]
    page = client.get(f"{base}/clusters/{first['cluster']}", params={"limit": 3}).json()
    assert (page["items"], page["total"], page["next"]) == (first["representatives"], 10, 3)
    search = {"query": "any", "top": 99, "filter": {"_cluster": first["cluster"]}}
    assert len(client.post(f"{base}/search", json=search).json()["hits"]) == 10
    assert len(table(client.get(f"{base}/clusters", params={"format": "csv"}).content)) == 30
    assert client.get(f"{base}/clusters/99").status_code == 404


def test_a_gap_is_found_and_closed(client, base):
    filled(client, base, FAQ)
    assert result_of(client, f"{base}/gaps", queries=[*DOG, ""]) == {"gaps": 1}
    (gap,) = client.get(f"{base}/gaps").json()["items"]
    assert sorted(gap["examples"]) == sorted(DOG)
    assert client.delete(f"{base}/gaps/{gap['gap']}").status_code == 204
    assert client.get(f"{base}/gaps").json()["items"] == []


def test_gaps_are_found_in_a_file_as_a_spreadsheet_saves_it(client, base):
    filled(client, base, FAQ)
    url, rows = f"{base}/gaps/file?filename=log.csv", [f"2026-01-05,{it}" for it in DOG]
    saved = "\r\n".join(["day,query", *rows]).encode("utf-16")
    assert ended(client, client.post(url, content=saved))["result"] == {"gaps": 1}
    assert client.post(url, content=b"day,query\n").status_code == 400
    (gap,) = client.get(f"{base}/gaps").json()["items"]
    assert sorted(gap["examples"]) == sorted(DOG)


@pytest.mark.parametrize("is_told", [False, True])
def test_unanswered_searches_are_recorded_only_when_the_service_is_told_to(tmp_path, base, is_told):
    with client_of(tmp_path, **{"record_unanswered": True} if is_told else {}) as client:
        filled(client, base, FAQ)
        for query in DOG:
            client.post(f"{base}/search", json={"query": query})
            client.post(f"{base}/search", json={"query": query, "record": False})
        client.post(f"{base}/unanswered", json={"query": DOG[0]})
        result_of(client, f"{base}/gaps", min_count=1)
        (gap,) = client.get(f"{base}/gaps").json()["items"]
        assert gap["count"] == (3 if is_told else 1)


def test_a_key_reaches_neither_other_collections_nor_queries_that_it_should_not(tmp_path):
    keys = [{"key": "own", "access": "write", "collections": ["help"]}, {"key": "reader"}]
    with client_of(tmp_path, key="own", keys=keys) as client:
        filled(client, base := "/v1/collections/help", FAQ)
        assert client.post(f"{base}/gaps", json={"forum": "other"}).status_code == 403
        assert client.post(f"{base}/duplicates/match", json={"against": "other"}).status_code == 403
        assert client.get(f"{base}/gaps", headers=bearer("reader")).status_code == 403
        assert client.get(f"{base}/clusters", headers=bearer("reader")).status_code == 200


def test_matches_are_shown_only_to_a_key_that_opens_both_collections(tmp_path):
    keys = [{"key": "all", "access": "write"}, {"key": "own", "collections": ["help"]}]
    with client_of(tmp_path, key="all", keys=keys) as client:
        filled(client, base := "/v1/collections/help", FAQ)
        filled(client, "/v1/collections/other", FAQ)
        job = ended(client, client.post(f"{base}/duplicates/match", json={"against": "other"}))
        assert job["result"]["matches"]
        alone = client.get(f"{base}/jobs/{job['id']}", headers=bearer("own")).json()
        assert alone == job | {"result": {}}
        assert alone in client.get(f"{base}/jobs", headers=bearer("own")).json()["jobs"]
