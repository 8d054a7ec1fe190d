"""Jobs, with the test itself as the workers."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from askalike import Collection, NotFoundError, Settings, StoreUnavailableError
from askalike.jobs import attempts, backlog, journal
from askalike.jobs.backlog import Backlog, BacklogFullError, Turn
from askalike.jobs.kinds import KINDS
from indexer.lease import leased
from ingest_plugins.pipeline import Pipeline
from tests.askalike.samples import assert_whole, entries, questions_of


class Bench:
    def __init__(self, location, name):
        self.name, self.collection = name, Collection(name, store=location)
        self.backlog = Backlog(Settings.load(store=location), lambda *_: None)
        self.journal = self.backlog.journal(name)

    def add(self, entries):
        return self.backlog.submit_entries(self.name, entries).id

    def upload(self, text, **policy):
        arguments = {"filename": "faq.csv", "options": {}, **policy}
        return self.backlog.submit(self.name, "index", text.encode(), **arguments).id

    def turn(self):
        return self.backlog.take_turn(self.name)

    def drain(self):
        while self.turn() is Turn.WORKED:
            pass

    def kinds(self):
        return [journal.kind_of(it) for it in self.journal.job_ids()]


@pytest.fixture(autouse=True)
def _small_and_prompt(monkeypatch):
    monkeypatch.setattr(backlog, "_PART_PHRASINGS", 5)
    monkeypatch.setattr(attempts, "_LONGEST_PAUSE", 0)
    monkeypatch.setattr(Collection, "maintain", lambda _: None)


@pytest.fixture
def bench(tmp_path):
    return Bench(str(tmp_path), "help")


@pytest.fixture
def bench_on_each_store(store_location, collection_name):
    return Bench(store_location, collection_name)


def test_workers_share_the_parts_and_do_each_once(bench_on_each_store):
    bench = bench_on_each_store
    job_id = bench.add([{"question": it["question"]} for it in entries(20)])
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: bench.drain(), range(3)))
    bench.drain()
    job = bench.journal.job(job_id)
    assert (job.state, job.done, job.result["added"], job.result["unchanged"]) == (
        "done",
        20,
        20,
        0,
    )
    assert len(questions_of(bench.collection)) == 20
    assert bench.turn() is Turn.IDLE
    assert_whole(bench.collection)


def test_a_worker_loads_the_models_once_for_all_the_parts_of_a_bulk(bench, monkeypatch):
    bench.collection.add(entries(1))
    loaded, load = [], Pipeline.load
    monkeypatch.setattr(Pipeline, "load", lambda *given: loaded.append(given) or load(*given))
    job_id = bench.add(entries(20))
    bench.drain()
    assert (bench.journal.job(job_id).done, len(loaded)) == (20, 1)


def test_a_worker_follows_a_collection_that_is_destroyed_and_made_again(bench_on_each_store):
    bench = bench_on_each_store
    for question in ("Before?", "After?"):
        bench.add([{"id": question, "question": question}])
        bench.drain()
        assert questions_of(bench.collection) == {question: question}
        assert_whole(bench.collection)
        bench.collection.destroy()


def test_a_part_that_is_done_twice_at_once_gives_one_result(bench_on_each_store):
    bench = bench_on_each_store
    order = bench.journal.order(bench.add([{"question": it["question"]} for it in entries(5)]))
    data = bench.journal.input(*bench.journal.pending())
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: KINDS["add"](bench.collection, order, data), range(2)))
    assert len(questions_of(bench.collection)) == 5
    assert_whole(bench.collection)


@pytest.mark.parametrize("way", ["bulk", "file"])
def test_a_job_that_waited_undoes_no_later_write(bench, way):
    bench.collection.add(entries(3))
    if way == "bulk":
        bench.add([{"id": f"e{number}", "question": "Queued?"} for number in range(3)])
    else:
        bench.upload("id,question\ne0,Queued?\ne1,Queued?\ne2,Queued?\n", overwrite=True)
    bench.collection.put({"id": "e0", "question": "Edited?"})
    bench.collection.delete("e1")
    bench.drain()
    assert questions_of(bench.collection) == {"e0": "Edited?", "e2": "Queued?"}


def test_the_newer_bulk_wins_even_if_it_is_done_first(bench):
    older, newer = (bench.add([{"id": "a", "question": it}]) for it in ("Older?", "Newer?"))
    with leased(bench.journal.store, f"job {older}/0000"):
        bench.drain()
    assert (bench.journal.job(older).state, bench.journal.job(newer).state) == ("queued", "done")
    bench.drain()
    assert questions_of(bench.collection) == {"a": "Newer?"}


def test_an_upload_waits_for_the_one_before_it(bench, monkeypatch):
    monkeypatch.setattr(attempts, "_LONGEST_PAUSE", 60)
    now = time.time()
    monkeypatch.setattr(time, "time", lambda: now)
    monkeypatch.setitem(KINDS, "index", _failing(StoreUnavailableError("down")))
    first, second = (bench.upload(f"question\n{it}\n") for it in ("Older?", "Newer?"))
    assert [bench.turn(), bench.turn()] == [Turn.WORKED, Turn.WAITING]
    assert (bench.journal.job(first).error, bench.journal.job(second).state) == ("down", "queued")


def _failing(error, times=1_000):
    faults = [error] * times

    def kind(*_):
        if faults:
            raise faults.pop()
        return {}

    return kind


def test_a_passing_fault_is_tried_again(bench, monkeypatch):
    monkeypatch.setitem(KINDS, "rebuild", _failing(StoreUnavailableError("down"), times=2))
    job_id = bench.backlog.submit(bench.name, "rebuild").id
    bench.drain()
    assert (bench.journal.job(job_id).state, bench.journal.job(job_id).error) == ("done", None)


@pytest.mark.parametrize(
    ("error", "message"), [(KeyError("a user's text"), "KeyError"), (SystemExit(), "worker died")]
)
def test_a_part_that_never_succeeds_fails_in_the_end(bench, monkeypatch, error, message):
    monkeypatch.setitem(KINDS, "rebuild", _failing(error))
    job_id = bench.backlog.submit(bench.name, "rebuild").id
    for _ in range(attempts.MOST_ATTEMPTS + 1):
        with suppress(SystemExit):
            bench.turn()
    job = bench.journal.job(job_id)
    assert job.state == "failed"
    assert message in job.error
    assert "user's text" not in job.error
    assert bench.turn() is Turn.IDLE


def test_progress_is_seen_while_a_job_runs(bench, monkeypatch):
    def kind(collection, *_):
        collection.progress.begin("Working", 10)
        collection.progress.advance(4)
        job = bench.journal.job(job_id)
        return {"seen": [job.state, job.stage, job.done, job.total]}

    monkeypatch.setattr(attempts, "_PROGRESS_SECONDS", 0)
    monkeypatch.setitem(KINDS, "rebuild", kind)
    job_id = bench.backlog.submit(bench.name, "rebuild").id
    bench.drain()
    assert bench.journal.job(job_id).result == {"seen": ["running", "Working", 4, 10]}


def test_a_job_that_was_never_acknowledged_is_not_done(bench, monkeypatch):
    bench.journal.store.delete_item(f"job/{bench.add(entries(1))}")  # Its last write.
    assert bench.turn() is Turn.IDLE
    monkeypatch.setattr(journal, "_ABANDONED_SECONDS", 0)
    bench.backlog.tick({})
    assert bench.journal.store.collections() == []


def test_a_repeated_request_joins_the_job_that_is_last_in_line(bench):
    def submit(groups):
        return bench.backlog.submit(bench.name, "synonyms", groups=groups).id

    assert submit([]) == (first := submit([]))
    assert len({first, submit([["a", "b"]]), submit([])}) == 3


def test_a_full_backlog_refuses_more(bench, monkeypatch):
    monkeypatch.setattr(backlog, "PENDING_PARTS", 2)
    bench.add(entries(10))
    with pytest.raises(BacklogFullError):
        bench.add(entries(1))


def test_many_schedulers_start_a_periodic_job_once_in_its_period(bench, monkeypatch):
    def tick_at(seconds):
        monkeypatch.setattr(time, "time", lambda: start + seconds)
        with ThreadPoolExecutor() as pool:
            list(pool.map(bench.backlog.tick, [{"maintain": 100, "sync": 100}] * 4))
        bench.drain()
        return bench.kinds()

    start = time.time()
    bench.collection.add(entries(1))
    assert tick_at(0) == tick_at(99) == []
    assert tick_at(101) == tick_at(102) == ["maintain"]  # Nothing is attached, so no sync.
    assert tick_at(202) == ["maintain"] * 2


def test_only_old_and_finished_jobs_are_forgotten(bench, monkeypatch):
    def submit(encoder):
        return bench.backlog.submit(bench.name, "rebuild", encoder=encoder).id

    monkeypatch.setattr(journal, "_KEPT_OF_A_KIND", 1)
    finished = submit(None)
    bench.drain()
    waiting = [submit("english"), submit(None)]
    bench.backlog.tick({})
    assert bench.journal.job_ids() == waiting[::-1]
    with pytest.raises(NotFoundError):
        bench.journal.job(finished)
