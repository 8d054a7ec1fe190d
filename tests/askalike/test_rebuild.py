import json
import random
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
import urllib3
from typer.testing import CliRunner

from askalike import BusyError, Collection, NotFoundError
from askalike.cli import app
from indexer.catalog import Catalog
from indexer.stores import open_store
from indexer.stores.embedded import EmbeddedStore
from indexer.stores.engine import EngineStore
from ingest_plugins.encoder import ENGLISH, MULTILINGUAL
from ingest_plugins.tokens import Tokens
from tests.askalike.processes import PATIENCE, call, finished, kill_at
from tests.askalike.samples import (
    Interrupting,
    StoppedError,
    assert_whole,
    entries,
    nearest,
    question,
    questions_of,
)


class Traffic:
    """Adds, edits, deletes and searches, and checks each search against what was acknowledged."""

    def __init__(self, collection):
        self.collection = collection
        self.expected = questions_of(collection)
        self._chance = random.Random(0)
        self._next = len(self.expected)

    @contextmanager
    def flowing(self):
        stop = threading.Event()

        def flow():
            while not stop.wait(0.02):
                self.step()

        with ThreadPoolExecutor(1) as pool:
            flowed = pool.submit(flow)
            try:
                yield
            finally:
                stop.set()
            flowed.result(PATIENCE)
        for _ in range(3):
            self.step()

    def step(self):
        self._next += 1
        old = self._chance.choice(sorted(self.expected))
        if self._next % 3:
            written = old if self._next % 3 == 1 else f"e{self._next}"
            self.expected[written] = question(self._next)
            self.collection.put({"id": written, "question": question(self._next)})
            assert written in self._found(question(self._next))
        else:
            self.collection.delete(old)
            self._found(self.expected.pop(old))
        other = self._chance.choice(sorted(self.expected))
        assert other in self._found(self.expected[other])

    def check(self):
        assert questions_of(self.collection) == self.expected
        assert_whole(self.collection)

    def _found(self, query):
        found = {hit.id: hit.question for hit in self.collection.search(query, top=10).hits}
        assert found.items() <= self.expected.items()
        return found


@pytest.fixture
def local(embedded):
    embedded.add(entries(25))
    return embedded


def _store_of(collection):
    return open_store(collection.settings.connection, collection.name)


def _interrupt(collection, method, **options):
    collection.progress = Interrupting("Switching")
    with pytest.raises(StoppedError):
        getattr(collection, method)(**options)


def test_a_rebuild_under_traffic_survives_a_kill_and_can_be_undone(store_location, collection_name):
    service = Collection(collection_name, store=store_location)
    service.add(entries(40))
    first, traffic = service.status().generation, Traffic(service)

    with traffic.flowing():
        kill_at("Rebuilding", 20, service, "rebuild", encoder="multilingual")
    interrupted = service.status()
    assert (interrupted.generation, bool(interrupted.building)) == (first, True)
    traffic.check()

    with traffic.flowing():
        assert finished(call, service, "rebuild", {}) == (0, [])
    traffic.check()
    assert service.status().generation == interrupted.building

    with traffic.flowing():
        kill_at("Rebuilding", 20, service, "roll_back")
        assert finished(call, service, "roll_back", {}) == (0, [])
    traffic.check()
    now = service.status()
    assert (now.generation, now.encoder, now.building) == (first, ENGLISH.name, None)


def test_a_collection_that_only_searches_notices_a_switch(store_location, collection_name):
    service = Collection(collection_name, store=store_location)
    service.add([*entries(3), {"id": "dogs", "question": "Can dogs travel by train?"}])
    assert nearest(service, "狗可以坐火车吗") == []
    assert finished(call, service, "rebuild", {"encoder": "multilingual"}) == (0, [])
    assert nearest(service, "狗可以坐火车吗") == ["dogs"]
    Collection(settings=service.settings).roll_back()
    assert nearest(service, "狗可以坐火车吗") == []


def test_a_refit_and_the_way_back_encode_only_what_they_lack(local, encoded):
    encoded.clear()
    local.rebuild()
    local.put({"id": "later", "question": "Is there parking?"})
    local.roll_back()
    assert [it for it in encoded if " " in it] == ["Is there parking?"]  # Topics encode words.
    assert_whole(local)


def test_a_write_that_a_whole_rebuild_overtakes_is_kept(local, monkeypatch):
    commit = EmbeddedStore.commit

    def late(store, *arguments, **options):
        Collection(settings=local.settings).rebuild()
        return commit(store, *arguments, **options)

    monkeypatch.setattr(EmbeddedStore, "commit", late)
    local.put({"id": "e0", "question": "Is there parking?"})
    assert_whole(local)
    documents = _store_of(local).scan_documents(local.status().generation, ())
    assert [it.text for it in documents if it.entry_id == "e0"] == ["Is there parking?"]


def test_a_writer_whose_generation_goes_while_it_loads_writes_to_the_next(local, monkeypatch):
    local.rebuild()

    def late(catalog, generation):
        monkeypatch.undo()
        local.add(entries(60))
        local.maintain()
        return catalog.pipeline(generation)

    monkeypatch.setattr(Catalog, "pipeline", late)
    Collection(settings=local.settings).put({"id": "late", "question": "Is there parking?"})
    assert len(questions_of(local)) == 61
    assert_whole(local)


def test_a_second_rebuild_at_once_is_refused(local):
    def rebuild_too():
        with pytest.raises(BusyError, match="already running"):
            Collection(settings=local.settings).rebuild()
        refused.append(True)

    refused, local.progress = [], Interrupting("Rebuilding", then=rebuild_too)
    local.rebuild()
    assert refused


def test_going_back_gives_up_an_interrupted_rebuild(local):
    local.rebuild()
    before = local.status()
    _interrupt(local, "rebuild", encoder="multilingual")
    local.roll_back()
    local.maintain()
    assert local.status() == before
    assert _store_of(local).generations() == sorted([before.generation, before.previous])


def test_upkeep_finishes_an_interrupted_way_back_and_keeps_the_way_forward(local):
    local.rebuild()
    local.rebuild()
    before = local.status()
    _interrupt(local, "roll_back")
    local.maintain()
    now = local.status()
    assert (now.generation, now.previous) == (before.previous, before.generation)


def test_undoing_a_refit_leaves_the_choice_of_encoder_open(local):
    local.rebuild()
    local.roll_back()
    local.add([{"question": text} for text in ("怎么修改密码", "如何退款", "发票在哪里")])
    local.maintain()
    assert local.status().encoder == MULTILINGUAL.name


def test_a_rebuild_that_was_interrupted_before_an_upgrade_starts_again(local, monkeypatch):
    _interrupt(local, "rebuild")
    monkeypatch.setattr(Tokens, "fingerprint", "upgraded")
    upgraded = Collection(settings=local.settings)
    upgraded.rebuild()
    assert upgraded.search(question(0)).hits
    assert_whole(upgraded)


def test_upkeep_moves_the_alias_after_a_death_at_the_switch(
    engine_url, collection_name, monkeypatch
):
    def die(*_):
        raise StoppedError

    faq = Collection(collection_name, store=engine_url)
    faq.add(entries(3))
    faq.rebuild()
    with monkeypatch.context() as patch:
        patch.setattr(EngineStore, "activate_generation", die)
        with pytest.raises(StoppedError):
            faq.rebuild()
    faq.maintain()
    now = faq.status()
    (index,) = urllib3.request("GET", f"{engine_url}/_alias/askalike.{collection_name}").json()
    assert index.endswith(now.generation)
    assert _store_of(faq).generations() == sorted([now.generation, now.previous])


@pytest.mark.parametrize("method", ["rebuild", "roll_back"])
def test_a_mistyped_collection_is_not_made(tmp_path, method):
    with pytest.raises(NotFoundError, match="no collection"):
        getattr(Collection(store=tmp_path), method)()
    assert not list(tmp_path.iterdir())


def test_the_command_rebuilds_and_goes_back(local):
    def run(*flags):
        command = ["rebuild", *flags, "--json", "--store", local.settings.store]
        return json.loads(CliRunner().invoke(app, command, catch_exceptions=False).stdout)

    with pytest.raises(NotFoundError, match="no earlier generation"):
        run("--back")
    first = local.status().generation
    assert run()["previous"] == first
    assert run("--back")["generation"] == first
