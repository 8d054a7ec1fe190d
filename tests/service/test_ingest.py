import json

import pytest

from askalike.jobs import backlog
from tests.askalike.samples import entries
from tests.service.running import client_of, ended, until

CSV = "title,reply\nWhere is my café order?,On its way.\nCan I pay by card?,Yes.\n"


def test_a_bad_record_of_a_bulk_fails_alone(store_location, base, monkeypatch):
    monkeypatch.setattr(backlog, "_PART_PHRASINGS", 4)
    bad = ["text", {"id": "blank", "question": " "}, {"question": "x" * 10_001}]
    phrasing = {"id": "e0", "question": "I lost my password"}
    with client_of(store_location) as client:
        job = ended(
            client, client.post(f"{base}/bulk", json={"entries": [*entries(10), *bad, phrasing]})
        )
        assert (job["state"], job["done"], job["total"]) == ("done", 10, 10)
        assert (job["result"]["added"], job["result"]["skipped"]) == (10, 3)
        places = [problem["place"] for problem in job["result"]["problems"]]
        assert places == ["entry 11", "entry 12", "entry 13"]
        assert len(client.get(f"{base}/entries/e0").json()["questions"]) == 2
        found = client.post(f"{base}/search", json={"query": "anything", "top": 20}).json()
        assert len(found["hits"]) == 10

        def is_refitted():
            jobs = client.get(f"{base}/jobs").json()["jobs"]
            return {it["state"] for it in jobs if it["kind"] == "maintain"} == {"done"}

        until(is_refitted)


@pytest.mark.parametrize("body", [[], {"entries": []}, {"entries": [{}]}, {"entry": [{}]}])
def test_a_bulk_with_nothing_usable_is_refused_at_once(client, base, body):
    assert client.post(f"{base}/bulk", json=body).status_code == 400
    assert client.get(f"{base}/jobs").json() == {"jobs": []}


def test_a_preview_shows_what_an_upload_then_does(client, base):
    file = {"params": {"filename": "faq.csv"}, "content": CSV.encode("utf-16")}
    preview = client.post(f"{base}/index/preview", **file).json()
    assert "UTF-16" in preview["understood"]
    assert preview["rows"][0]["questions"] == ["Where is my café order?"]
    assert client.get(base).status_code == 404

    job = ended(client, client.post(f"{base}/index", **file))
    assert job["result"] == preview["result"]
    assert job["result"]["added"] == 2
    assert client.post(f"{base}/delete", json={"source": "faq.csv"}).json() == {"deleted": 2}


def test_an_upload_that_would_be_refused_says_why_and_leaves_no_collection(client, base):
    file = {"params": {"filename": "faq.csv"}, "content": CSV + ",No question.\n"}
    preview = client.post(f"{base}/index/preview", **file).json()
    job = ended(client, client.post(f"{base}/index", **file))
    assert (job["state"], job["error"]) == ("failed", preview["refusal"])
    assert "1 of 3 rows cannot be used" in job["error"]
    assert base.rpartition("/")[2] not in client.get("/v1/collections").json()["collections"]

    file["params"]["force"] = True
    assert client.post(f"{base}/index/preview", **file).json()["result"]["skipped"] == 1


def test_a_file_that_cannot_be_understood_starts_no_job(client, base):
    url = f"{base}/index?filename=faq.csv"
    assert client.post(url, content=b"").status_code == 400
    assert client.post(f"{url}&question_column=none", content=CSV).status_code == 400
    assert client.post(url, files={"file": CSV.encode()}).status_code == 415
    assert client.get(f"{base}/jobs").json() == {"jobs": []}


def test_a_file_name_is_never_a_path(client, base, tmp_path):
    (secret := tmp_path / "other.csv").write_text("question\nNot for you?\n")
    preview = client.post(f"{base}/index/preview", params={"filename": str(secret)}, content=CSV)
    assert "Not for you" not in preview.text
    assert len(preview.json()["rows"]) == 2


def test_long_ids_stay_apart_and_broken_text_fails_alone(client, base):
    long = [{"id": 10**30 + number, "question": "Is it long?"} for number in range(2)]
    broken = [{"question": "Cut \ud83d"}, {"id": "\ud83d", "question": "Why?", "\ud83d": 1}]
    job = ended(client, client.post(f"{base}/bulk", content=json.dumps({"entries": long + broken})))
    assert job["state"] == "done"
    assert job["result"]["added"] + job["result"]["skipped"] == 4
    assert client.get(f"{base}/entries/{10**30 + 1}").json()["questions"] == ["Is it long?"]
