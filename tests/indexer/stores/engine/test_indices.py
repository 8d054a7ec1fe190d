"""What askalike makes on an engine, and what it leaves alone."""

import re
from pathlib import Path

import orjson
import pytest
import urllib3

from indexer.stores.engine import EngineClient
from mappings.connection import Connection
from mappings.errors import ConflictError, InputError, NotFoundError
from mappings.index_bodies import engine_named, generation_body
from tests.indexer.stores.samples import (
    FIELDS,
    SEARCHED,
    TOKENS,
    add,
    documents_of,
    found,
    probe,
    record_of,
    vector_of,
)

MANUAL = Path(__file__).parents[4] / "docs" / "engines.md"
EXAMPLE = re.compile(r"```http(?: (\S+))?\n(\w+) (\S+)\n(.*?)```", re.DOTALL)


@pytest.fixture
def call(engine_url):
    def call(method, path, body=None):
        reply = urllib3.request(method, engine_url + path, json=body, timeout=60)
        assert reply.status < 300, reply.data
        return reply.json()

    return call


@pytest.fixture
def store(connect, engine_url):
    return connect(engine_url)


@pytest.fixture
def prefix(collection_name):
    return f"askalike.{collection_name}"


def test_the_engine_is_recognised(engine_name, engine_url):
    kind = "elasticsearch8" if engine_name == "elasticsearch" else engine_name
    assert EngineClient(Connection(engine_url)).engine == engine_named(kind)


def test_an_unknown_kind_of_engine_is_answered_with_the_known_ones():
    with pytest.raises(InputError, match=r"'solr'.*opensearch-knn"):
        generation_body(engine_named("solr"), FIELDS)


@pytest.mark.parametrize("suffix", ["", ".records", ".records.write", ".generation-g1"])
def test_an_index_of_the_users_own_is_never_changed(store, call, prefix, collection_name, suffix):
    theirs = f"/{prefix}{suffix}"
    call("PUT", f"{theirs}/_doc/1?refresh=true", {"note": "mine"})
    before = call("GET", theirs)

    with pytest.raises(ConflictError, match="which askalike did not create"):
        store.create_generation("g1", FIELDS, [], 0)
    with pytest.raises(NotFoundError):
        store.write_documents("g1", documents_of(record_of("a")))
    if "records" in suffix:
        with pytest.raises(ConflictError, match="which askalike did not create"):
            store.write_item("key", b"value", replaces=None)
    assert collection_name not in store.collections()
    store.drop_generation("g1")
    store.destroy()

    assert call("GET", theirs) == before
    assert call("GET", f"{theirs}/_count")["count"] == 1


def test_a_users_copy_of_an_index_outlives_the_collection(store, call, prefix):
    store.create_generation("g1", FIELDS, [], 0)
    (mappings,) = call("GET", f"/{prefix}.generation-g1/_mapping").values()
    call(
        "PUT", f"/{prefix}.generation-copy", {"mappings": {"_meta": mappings["mappings"]["_meta"]}}
    )

    assert store.generations() == ["g1"]
    store.destroy()
    assert list(call("GET", f"/{prefix}*/_alias")) == [f"{prefix}.generation-copy"]


def test_the_alias_follows_the_active_generation(store, call, prefix):
    for generation in ("g1", "g2", "g1"):
        store.create_generation(generation, FIELDS, [], 0)
        store.activate_generation(generation)
        assert list(call("GET", f"/_alias/{prefix}")) == [f"{prefix}.generation-{generation}"]
    with pytest.raises(NotFoundError):
        store.activate_generation("g3")


def test_shards_change_no_ranking(connect, engine_url, call, prefix):
    whole, sharded = connect(engine_url, "-1"), connect(engine_url, shards=3, replicas=0)
    texts = ["rare" + " x" * n for n in range(3)] + ["usual" + " y" * n for n in range(9)]
    for store in (whole, sharded):
        store.create_generation("g1", FIELDS, [], 0)
        add(store, *(record_of(text, text) for text in texts))

    for field in SEARCHED[:3]:
        assert found(sharded, probe("rare usual", field)) == found(
            whole, probe("rare usual", field)
        )
    version = sharded.write_item("manifest", b"{}", replaces=None)
    assert sharded.retrieve("g1", [probe("rare", TOKENS)], (), 5).manifest_version == version
    settings = [
        each["settings"]["index"] for each in call("GET", f"/{prefix}.*/_settings").values()
    ]
    assert [(s["number_of_shards"], s["number_of_replicas"]) for s in settings] == [("3", "0")] * 2


def test_the_manuals_queries_find_the_entry(store, call, prefix, engine_url):
    store.create_generation("g1", FIELDS, [], 0)
    store.activate_generation("g1")
    add(
        store,
        record_of("reset", "reset password", metadata={"team": "accounts"}),
        record_of("refund", "refund order", metadata={"team": "billing"}),
    )
    assert store.count().entries == 2
    search = EngineClient(Connection(engine_url)).engine.vector_search
    vector = str(vector_of("password").tolist())
    examples = [each for each in EXAMPLE.findall(MANUAL.read_text()) if each[0] in ("", search)]

    assert len(examples) == 3
    for _, method, path, body in examples:
        body = orjson.loads(body.replace("VECTOR", vector))
        hits = call(method, path.replace("askalike.help", prefix), body)["hits"]["hits"]
        assert hits[0]["_source"].get("entry_id", hits[0]["_source"].get("id")) == "reset"
