"""A real engine, with faults injected on the way to it."""

import itertools
import threading

import pytest

from mappings.errors import StoreError, StoreUnavailableError
from mappings.store import Item
from tests.indexer.stores.samples import (
    FIELDS,
    SEARCHED,
    add,
    documents_of,
    found,
    match_of,
    probe,
    put,
    record_of,
    stored,
    values_of,
)
from tests.servers.proxy import Proxy
from tests.servers.server import HOST, free_port

OVERLOADED = {"status": 429, "error": {"type": "rejected_execution_exception", "reason": "full"}}
REFUSED = {"status": 400, "error": {"type": "illegal_argument_exception", "reason": "no"}}


def overloaded(request, forward):
    return 429, OVERLOADED


def hang_up(request, forward):
    return None


def lose_the_reply(request, forward):
    forward()


def test_a_search_takes_two_round_trips(proxied, proxy):
    add(proxied, *(record_of(id, "one", "two") for id in "abc"))
    proxy.requests.clear()

    rankings = proxied.retrieve("g1", [probe("one", field) for field in SEARCHED], (), 30).rankings
    assert len(proxied.resolve("g1", rankings[0], held=rankings[0][:1])) == 3
    assert [request.path for request in proxy.requests] == ["/_msearch", "/_mget"]


@pytest.mark.parametrize("fault", [overloaded, hang_up, lose_the_reply])
def test_a_passing_fault_at_any_step_changes_nothing(connect, proxy, fault):
    calls = itertools.count()
    proxy.rule = lambda request, forward: forward() if next(calls) % 2 else fault(request, forward)
    store = connect(proxy.url)

    store.create_generation("g1", FIELDS, [], 0)
    add(store, record_of("a"))
    assert store.commit([put(record_of("a", revision=2), 1)], wait=True) == []
    version = store.write_item("key", b"value", replaces=None)

    assert store.read_item("key") == Item("key", b"value", version)
    assert stored(store) == [("a", 2, 0)]
    assert found(store, probe("about a")) == ["a"]


def test_only_the_overloaded_items_of_a_bulk_request_are_sent_again(proxied, proxy):
    def turn_away_the_last(request, forward):
        request.body = b"".join(request.body.splitlines(keepends=True)[:-2])
        status, reply = forward()
        return status, {"items": [*reply["items"], {"index": OVERLOADED}]}

    proxy.fail(turn_away_the_last, on="_bulk")
    add(proxied, *(record_of(id) for id in "abc"))

    assert stored(proxied) == [("a", 1, 0), ("b", 1, 0), ("c", 1, 0)]
    again = [request for request in proxy.requests if "_bulk" in request.path][1]
    assert len(again.body.splitlines()) == 2


def test_a_bulk_request_too_large_for_the_engine_is_split(proxied, proxy):
    proxy.rule = lambda request, forward: (413, b"") if len(request.body) > 5_000 else forward()
    records = [*(record_of(id) for id in "abcdefgh"), record_of("huge", answer="x" * 6_000)]

    (rejection,) = proxied.commit([put(record) for record in records], wait=True)

    assert (rejection.entry_id, rejection.conflict) == ("huge", False)
    assert "larger than" in rejection.reason
    assert [id for id, *_ in stored(proxied)] == list("abcdefgh")


@pytest.mark.parametrize(
    "damage", [{"timed_out": True}, {"_shards": {"total": 2, "successful": 1, "failed": 0}}]
)
def test_a_partial_result_is_never_taken_for_the_whole(proxied, proxy, damage):
    def lose_a_shard(request, forward):
        status, reply = forward()
        for each in reply.get("responses", [reply]):
            each |= damage | {"hits": {"hits": []}}
        return status, reply

    add(proxied, record_of("a"))
    proxy.fail(lose_a_shard, on="_msearch", times=2)
    assert found(proxied, probe("about a")) == ["a"]
    proxy.fail(lose_a_shard, on="_search", times=2)
    assert [record.id for record in proxied.scan_records()] == ["a"]


def test_a_shard_that_fails_for_good_fails_the_read(proxied, proxy):
    def break_a_shard(request, forward):
        status, reply = forward()
        for each in reply.get("responses", []):
            each["_shards"]["failures"] = [{"shard": 0, "reason": REFUSED["error"]}]
        for each in reply.get("docs", []):
            each["error"] = REFUSED["error"]
        return status, reply

    add(proxied, record := record_of("a"))
    proxy.rule = break_a_shard
    with pytest.raises(StoreError, match="refused a request: no"):
        found(proxied, probe("about a"))
    with pytest.raises(StoreError, match="refused a request: no"):
        proxied.resolve("g1", [match_of(record)])
    with pytest.raises(StoreError, match="refused a request: no"):
        proxied.read_records(["a"])


@pytest.mark.parametrize(("bulks", "revision"), [(0, 1), (1, 1), (2, 2)])
def test_a_writer_cut_off_at_any_step_leaves_a_whole_entry(proxied, proxy, bulks, revision):
    add(proxied, record_of("a", "one", "two"))
    calls = itertools.count()
    proxy.fail(lambda _, go: go() if next(calls) < bulks else (400, REFUSED), on="_bulk", times=9)
    change = put(record_of("a", "one", "two", "three", revision=2), replaces=1)

    if revision == 1:
        with pytest.raises(StoreError):
            proxied.commit([change], wait=True)
    else:
        assert proxied.commit([change], wait=True) == []

    (ranking,) = proxied.retrieve("g1", [probe("one")], (), 10).rankings
    (indexed,) = proxied.resolve("g1", ranking).values()
    assert indexed.record.revision == revision
    assert tuple(d.text for d in indexed.documents) == indexed.record.entry.questions


def test_a_writer_who_loses_at_the_last_step_takes_its_documents_back(
    proxied, proxy, connect, opensearch_url
):
    def overtake(request, forward):
        connect(opensearch_url).commit([put(record_of("a", revision=3), 1)], wait=True)
        return forward()

    add(proxied, record_of("a"))
    proxy.fail(overtake, on="if_seq_no")
    (rejection,) = proxied.commit([put(record_of("a", revision=2), 1)], wait=True)

    assert rejection.conflict
    assert stored(proxied) == [("a", 3, 0)]


def test_a_large_item_that_is_replaced_while_read_is_read_again(proxy, connect, opensearch_url):
    writer = connect(opensearch_url)
    version = writer.write_item("model", b"1" * 4_000_000, replaces=None)

    def replace(request, forward):
        writer.write_item("model", b"2" * 4_000_000, replaces=version)
        return forward()

    proxy.fail(replace, on="part:")
    assert set(connect(proxy.url).read_item("model").value) == set(b"2")


def test_a_document_that_cannot_be_stored_is_rejected_by_id(connect, engine_url):
    store = connect(engine_url)
    store.create_generation("g1", FIELDS, [], 0)
    vector = values_of("words")["embedding"]
    flawed = {
        "immense": {"bands": ("x" * 40_000,)},
        "short": {"embedding": vector[:9]},
        "zero": {"embedding": 0 * vector},
    }
    changes = [put(record_of(id, id), values=flawed.get) for id in flawed]

    rejections = store.commit([*changes, put(record_of("fine"))], wait=True)

    assert [(each.entry_id, each.conflict) for each in rejections] == [(id, False) for id in flawed]
    assert [record.id for record in store.scan_records()] == ["fine"]
    assert found(store, probe("words")) == ["fine"]
    with pytest.raises(StoreError, match="documents of 'immense'"):
        store.write_documents("g1", documents_of(record_of("immense", "immense"), flawed.get))


def test_lasting_overload_is_reported_with_its_reason(connect, proxy):
    proxy.rule = overloaded
    with pytest.raises(StoreUnavailableError, match=r"still unavailable after 1 s: full$"):
        connect(proxy.url, engine_timeout=1).read_item("key")
    assert 1 < len(proxy.requests) < 10


def test_an_engine_that_never_answers_is_asked_once(connect, proxy):
    over = threading.Event()
    proxy.rule = lambda request, forward: over.wait() and None
    with pytest.raises(StoreUnavailableError, match=r"gave no answer in 0\.2 s"):
        connect(proxy.url, engine_timeout=0.2).read_item("key")
    over.set()
    assert len(proxy.requests) <= 1


def test_an_engine_that_is_down_gets_one_line(connect):
    url = f"http://{HOST}:{free_port()}"
    with pytest.raises(StoreUnavailableError) as raised:
        connect(url).read_item("key")
    assert str(raised.value).startswith(f"cannot reach the engine at {url} (Connection refused)")


def test_any_one_of_several_nodes_will_do(connect, opensearch_url):
    with Proxy(opensearch_url) as broken:
        broken.rule = hang_up
        store = connect(f"http://{HOST}:{free_port()}, {broken.url},{opensearch_url}/")
        store.write_item("key", b"value", replaces=None)
        assert [store.read_item("key").value for _ in range(5)] == [b"value"] * 5


@pytest.mark.parametrize("answer", [(200, b"<html>"), (200, {"ok": True}), (404, b"Not found")])
def test_a_server_that_is_no_engine_is_named_as_such(connect, proxy, answer):
    proxy.rule = lambda request, forward: answer
    store = connect(proxy.url)
    for read in (store.describe, lambda: store.read_item("key")):
        with pytest.raises(StoreError, match=r"does not answer like|is that its HTTP address"):
            read()
