"""Real workers on a real broker, and what they outlast."""

from collections import Counter
from contextlib import ExitStack

import httpx
import orjson
import pytest
import redis

from askalike import Collection
from askalike.jobs import backlog, celery_app
from indexer.stores import open_store
from tests.askalike.samples import entries
from tests.servers import SERVERS
from tests.service.running import PATIENCE, Program, client_of, ended, served, until

HELP = "/v1/collections/help"


def assert_stored_once(store, expected):
    with Collection("help", store=str(store)) as collection:
        assert {it.id: it.question for it in collection.entries()} == {
            it["id"]: it["question"] for it in expected
        }
        raw = open_store(collection.settings.connection, "help")
        current = {it.id: it.revision for it in raw.scan_records()}
        documents = raw.scan_documents(collection.status().generation, ())
        held = Counter(it.entry_id for it in documents if it.revision == current[it.entry_id])
        assert held == Counter(list(current))
        last = expected[-1]
        found = [hit.id for hit in collection.search(last["question"], top=10).hits]
        assert last["id"] in found
        assert len(found) == len(set(found))


def ingest_through_a_kill(store, broker, count, then=lambda progress: None):
    """One of two workers is killed while it holds a part."""

    def progress():
        return client.get(acknowledgement.headers["location"]).json().get("done", 0)

    def holds_a_part(worker):
        children = {it.pid for it in worker.process.children()}
        leases = (orjson.loads(it.value) for it in journal.store.scan_items("lease/job"))
        return any(lease["process"] in children for lease in leases)

    with ExitStack() as stack:
        victim, survivor = (
            stack.enter_context(Program("worker", "--concurrency", "1", store=store, broker=broker))
            for _ in range(2)
        )
        client = stack.enter_context(client_of(store, broker=broker))
        journal = client.app.state.service.backlog.journal("help")
        until(lambda: "ready" in victim.log and "ready" in survivor.log)
        acknowledgement = client.post(f"{HELP}/bulk", json={"entries": entries(count)})
        until(lambda: " is done" in victim.log and holds_a_part(victim))
        victim.kill()
        assert progress() < count
        then(progress)
        job = ended(client, acknowledgement, patience=6 * PATIENCE)
        assert (job["state"], job["done"], job["error"]) == ("done", count, None)
        assert job["result"]["added"] + job["result"]["unchanged"] == count
        survivor.kill()  # Before its refit ends, which is not what is tested.
    assert_stored_once(store, entries(count))


def test_a_bulk_outlasts_a_killed_worker(tmp_path, valkey_url, monkeypatch):
    monkeypatch.setattr(backlog, "_PART_PHRASINGS", 20)
    ingest_through_a_kill(tmp_path, f"{valkey_url}/2", 600)


@pytest.mark.all_engines
@pytest.mark.timeout(10 * PATIENCE)
def test_a_large_bulk_outlasts_a_killed_worker_and_a_killed_engine(valkey_url):
    def restart_engine(progress):
        until(lambda: progress() >= 6_000, 3 * PATIENCE)
        assert progress() < 20_000
        engine.kill()
        engine.start()

    with SERVERS["opensearch"]() as engine:
        ingest_through_a_kill(engine.url, f"{valkey_url}/3", 20_000, restart_engine)


def test_a_stream_of_bulks_does_not_bury_another_collection(tmp_path, valkey_url, monkeypatch):
    monkeypatch.setattr(backlog, "_PART_PHRASINGS", 1)
    monkeypatch.setattr(celery_app, "_MOST_WAKES", 4)
    broker = f"{valkey_url}/5"
    with client_of(tmp_path, broker=broker) as client, redis.Redis.from_url(broker) as queues:
        for _ in range(5):
            client.post(f"{HELP}/bulk", json={"entries": entries(3)})
        assert queues.llen(celery_app.QUEUE) == 4
        client.post(f"{HELP}-2/bulk", json={"entries": entries(1)})
        assert queues.llen(celery_app.QUEUE) == 5


def test_a_job_that_was_accepted_while_the_broker_was_down_is_done(tmp_path):
    with SERVERS["valkey"]() as broker, client_of(tmp_path, broker=broker.url) as client:
        broker.kill()
        acknowledgement = client.post(f"{HELP}/bulk", json={"entries": entries(3)})
        broker.start()
        with Program("worker", "--concurrency", "1", store=tmp_path, broker=broker.url):
            assert ended(client, acknowledgement)["result"]["added"] == 3


def test_a_service_wakes_workers_again_once_the_broker_is_back(tmp_path):
    def bulk():
        assert client.post(f"{HELP}/bulk", json={"entries": entries(1)}).status_code == 202

    with SERVERS["valkey"]() as broker, client_of(tmp_path, broker=broker.url) as client:
        for _ in range(2):
            broker.kill()
            bulk()
            broker.start()
            with redis.Redis.from_url(broker.url) as queues:
                kept = queues.llen(celery_app.QUEUE)
                bulk()
                assert queues.llen(celery_app.QUEUE) == kept + 1


def test_without_a_broker_the_next_service_finishes_a_killed_ones_job(tmp_path):
    with served("--workers", "1", store=tmp_path) as first:
        body = {"entries": entries(30)}
        acknowledgement = httpx.post(f"{first.url}{HELP}/bulk", json=body, timeout=PATIENCE)
    with client_of(tmp_path) as client:
        assert ended(client, acknowledgement)["done"] == 30
    assert_stored_once(tmp_path, entries(30))
