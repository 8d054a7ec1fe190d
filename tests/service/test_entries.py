from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import orjson
import pytest

from indexer.readers import Input, read_entries
from tests.service.running import FAQ, client_of, ended, until

ENTRY = {"question": "How do I close my account?", "answer": "Write to us."}


def test_an_entry_is_found_once_put_and_not_once_deleted(store_location, base):
    def found():
        reply = client.post(f"{base}/search", json={"query": "closing an account"})
        return [hit["id"] for hit in reply.json()["hits"]]

    with client_of(store_location) as client:
        assert client.get(f"{base}/entries/close").status_code == 404
        assert client.put(f"{base}/entries/close", json=ENTRY | {"plan": "pro"}).status_code == 200
        assert client.get(f"{base}/entries/close").json() == {
            "id": "close",
            "questions": [ENTRY["question"]],
            "answer": "Write to us.",
            "body": "",
            "metadata": {"plan": "pro"},
        }
        assert found() == ["close"]
        assert client.delete(f"{base}/entries/close").status_code == 204
        assert client.delete(f"{base}/entries/close").status_code == 404
        assert found() == []


@pytest.mark.parametrize("entry_id", ["a/b", "退款 1", "50%?#", "search", "x/_search"])
def test_any_id_can_be_addressed(client, base, entry_id):
    url = f"{base}/entries/{quote(entry_id, safe='')}"
    client.put(url, json=ENTRY)
    assert client.get(url).json()["id"] == entry_id


def test_an_id_that_would_be_stored_as_another_is_refused(client, base):
    assert client.put(f"{base}/entries/%20a", json=ENTRY).status_code == 400
    assert client.put(f"{base}/entries/a", json=ENTRY | {"id": "b"}).status_code == 400


def test_a_write_with_a_stale_tag_is_refused(client, base):
    url = f"{base}/entries/close"
    assert client.put(url, json=ENTRY, headers={"If-Match": "*"}).status_code == 412
    first = client.put(url, json=ENTRY, headers={"If-None-Match": "*"}).headers["etag"]
    assert client.put(url, json=ENTRY, headers={"If-None-Match": "*"}).status_code == 412
    assert client.get(url).headers["etag"] == first

    second = client.put(url, json=ENTRY | {"answer": "Call."}, headers={"If-Match": first})
    assert client.put(url, json=ENTRY, headers={"If-Match": first}).status_code == 412
    assert client.delete(url, headers={"If-Match": first}).status_code == 412
    assert client.delete(url, headers={"If-Match": "nonsense"}).status_code == 412
    assert client.get(url).json()["answer"] == "Call."
    either = f"{first}, {second.headers['etag']}"
    assert client.delete(url, headers={"If-Match": either}).status_code == 204


def test_of_editors_who_hold_one_tag_only_one_wins(client, base):
    url = f"{base}/entries/close"
    condition = {"If-Match": client.put(url, json=ENTRY).headers["etag"]}

    def edit(number):
        return client.put(url, json=ENTRY | {"answer": str(number)}, headers=condition).status_code

    with ThreadPoolExecutor(4) as pool:
        statuses = list(pool.map(edit, range(4)))
    assert sorted(statuses) == [200, 412, 412, 412]
    assert client.get(url).json()["answer"] == str(statuses.index(200))


def test_pages_hold_every_entry_once(client):
    first = client.get("/v1/collections/help/entries?limit=2").json()
    last = client.get(f"/v1/collections/help/entries?limit=1&after={first['next']}").json()
    assert [it["id"] for it in first["entries"] + last["entries"]] == ["parcel", "refund", "reset"]
    assert last["next"] is None


def test_one_bad_entry_refuses_a_synchronous_batch(client, base):
    refused = client.post(f"{base}/entries", json={"entries": [ENTRY, {"answer": "Alone."}]})
    assert refused.json()["error"]["message"].startswith("entry 2: it has no question")
    assert client.get(base).status_code == 404
    (new_id,) = client.post(f"{base}/entries", json={"entries": [ENTRY]}).json()["ids"]
    assert client.post(f"{base}/delete", json={"ids": [new_id, "other"]}).json() == {"deleted": 1}


def test_deleting_takes_ids_or_a_source_and_never_means_all(client, base):
    client.put(f"{base}/entries/close", json=ENTRY)
    for body in ({}, {"source": ""}, {"ids": ["close"], "source": "faq.csv"}):
        assert client.post(f"{base}/delete", json=body).status_code == 400
    assert client.post(f"{base}/delete", json={"ids": []}).json() == {"deleted": 0}


def test_an_export_holds_every_entry(client):
    lines = client.get("/v1/collections/help/export").content.splitlines()
    assert {it["id"]: it["metadata"] for it in map(orjson.loads, lines)} == {
        it["id"]: it["metadata"] for it in FAQ
    }
    book = client.get("/v1/collections/help/export?format=xlsx").content
    rows = read_entries(Input.of_bytes("help.xlsx", book)).rows
    assert {row.id for row in rows} == {it["id"] for it in FAQ}


def test_a_deleted_collection_is_gone_and_can_be_made_again(client, base, collection_name):
    client.put(f"{base}/entries/close", json=ENTRY)
    client.post(f"{base}/search", json={"query": "close"})
    assert collection_name in client.get("/v1/collections").json()["collections"]
    assert client.delete(base).status_code == 204
    assert collection_name not in client.get("/v1/collections").json()["collections"]
    gone = client.post(f"{base}/search", json={"query": "close"})
    assert gone.json()["error"]["message"] == f"there is no collection {collection_name!r}"

    client.post(f"{base}/entries", json={"entries": FAQ[:1]})
    hits = client.post(f"{base}/search", json={"query": "close"}).json()["hits"]
    assert [hit["id"] for hit in hits] == ["reset"]


def test_a_collection_filled_through_the_api_is_refitted_unasked(tmp_path, base):
    with client_of(tmp_path, refit_after=0.1) as client:
        client.post(f"{base}/entries", json={"entries": FAQ})
        jobs = until(lambda: client.get(f"{base}/jobs?limit=1").json()["jobs"])
        assert jobs[0]["kind"] == "maintain"
        until(lambda: client.get(f"{base}/jobs/{jobs[0]['id']}").json()["state"] == "done")


def test_synonyms_rebuilds_and_the_way_back_are_jobs(client, base):
    client.post(f"{base}/entries", json={"entries": FAQ})
    assert client.put(f"{base}/synonyms", json={"groups": [["alone"]]}).status_code == 400
    groups = {"groups": [["parcel", "box"]]}
    assert ended(client, client.put(f"{base}/synonyms", json=groups))["state"] == "done"
    assert client.get(f"{base}/synonyms").json() == groups

    before = client.get(f"{base}/status").json()["generation"]
    assert client.post(f"{base}/rebuild", json={"encoder": "/some/folder"}).status_code == 400
    ended(client, client.post(f"{base}/rebuild"))
    assert client.get(base).json()["previous"] == before
    ended(client, client.post(f"{base}/rebuild", json={"back": True}))
    assert client.get(base).json()["generation"] == before
