"""The contract of every store: records, their documents, and generations."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from mappings import limits
from mappings.entries import Imported, Record, next_revision
from mappings.errors import NotFoundError
from mappings.store import Change, Counts, Match
from tests.indexer.stores.samples import (
    FIELDS,
    TOKENS,
    add,
    documents_of,
    found,
    match_of,
    plain,
    probe,
    put,
    record_of,
    stored,
    tombstone,
    values_of,
)

AWKWARD_IDS = ["a", "a\x00", "a b", "A", "a/b?c#d", "1:2:3", "_all", "*", '"', "退款", "～", "😀"]


def test_records_and_documents_come_back_as_they_were_written(store):
    metadata = {"": 1, "a.b": [1, "one", None], "a": {"b": 2.5}, "big": 2**62, "_id": True}
    record = record_of(
        "x" * limits.ID_BYTES,
        "How do I pay?",
        "怎么 退款 退款",
        revision=next_revision(None),
        source="faq.csv",
        answer='Line one\n"two" \x00  ',
        body="body",
        metadata=metadata,
    )
    record = replace(record, imported=Imported.of(record.entry))
    first, second = documents_of(record)
    documents = [first, replace(second, values={"tokens": second.values["tokens"]})]
    assert store.commit([Change(record, None, {"g1": documents})], wait=True) == []

    assert store.read_records([record.id, "absent"]) == {record.id: record}
    assert list(store.scan_records()) == [record]
    assert plain(store.scan_documents("g1", [field.name for field in FIELDS])) == plain(documents)
    assert [list(d.values) for d in store.scan_documents("g1", ["topics"])] == [["topics"], []]
    indexed = store.resolve("g1", [match_of(record)])[match_of(record)]
    assert (indexed.record, plain(indexed.documents)) == (record, plain(documents))


def test_scans_are_in_utf8_order_of_id(store):
    add(store, *(record_of(id, "one", "two", source=f"s{len(id)}") for id in AWKWARD_IDS))
    ordered = sorted(AWKWARD_IDS, key=str.encode)

    assert [record.id for record in store.scan_records()] == ordered
    assert [r.id for r in store.scan_records(after="a")] == ordered[ordered.index("a") + 1 :]
    assert [r.id for r in store.scan_records(source="s2")] == ["a\x00", "退款"]
    assert stored(store) == [(id, 1, position) for id in ordered for position in (0, 1)]
    assert sorted(found(store, probe("one"), limit=99)) == sorted(AWKWARD_IDS)


def test_a_long_scan_sees_unrefreshed_writes_and_lets_the_caller_write(store):
    records = [record_of(f"{number:04}") for number in range(2_100)]
    changes = [put(record, values=lambda text: {"tokens": ("word",)}) for record in records]
    assert store.commit(changes, wait=False) == []

    seen = []
    for record in store.scan_records():
        seen.append(record.id)
        if len(seen) % 700 == 1:
            assert store.commit([tombstone(record.id, 2, 1)], wait=False) == []
    assert seen == [record.id for record in records]
    assert [id for id, *_ in stored(store)] == [id for n, id in enumerate(seen) if n % 700]
    assert store.count() == Counts(2_097, 2_097)


def test_a_new_revision_takes_the_place_of_the_old(store):
    old, new = record_of("a", "old one", "old two", "old three"), record_of("a", "new", revision=2)
    add(store, old)
    assert store.commit([put(new, replaces=1)], wait=True) == []

    assert found(store, probe("old", TOKENS)) == []
    assert found(store, probe("new", TOKENS)) == ["a"]
    assert list(store.resolve("g1", [match_of(old), match_of(new)])) == [match_of(new)]
    assert stored(store) == [("a", 2, 0)]
    assert store.count() == Counts(1, 1)


def test_a_tombstone_stays_and_only_a_writer_who_saw_it_revives_the_entry(store):
    add(store, record_of("a", "one", "two"), record_of("b", "three", "four", "five"))
    assert store.commit([tombstone("a", 2, 1)], wait=True) == []

    assert found(store, probe("one")) == ["b"]
    assert store.read_records(["a"]) == {"a": Record("a", 2, None)}
    assert [record.id for record in store.scan_records()] == ["a", "b"]
    assert store.count() == Counts(1, 3)
    for replaces in (None, 1):
        (rejection,) = store.commit([put(record_of("a", revision=3), replaces)], wait=True)
        assert rejection.conflict
    assert store.commit([put(record_of("a", revision=3), 2)], wait=True) == []
    assert store.count() == Counts(2, 4)


def test_each_change_succeeds_or_is_rejected_alone(store):
    add(store, record_of("exists"), record_of("moved", revision=5))
    changes = [
        put(record_of("exists", revision=9)),
        put(record_of("fine", revision=9)),
        put(record_of("moved", revision=9), replaces=4),
        put(record_of("absent", revision=9), replaces=4),
    ]
    rejections = store.commit(changes, wait=True)

    assert sorted(r.entry_id for r in rejections) == ["absent", "exists", "moved"]
    assert all(rejection.conflict and rejection.reason for rejection in rejections)
    assert stored(store) == [("exists", 1, 0), ("fine", 9, 0), ("moved", 5, 0)]
    assert store.commit([], wait=True) == []


def test_a_change_delivered_twice_leaves_its_documents(store):
    add(store, record_of("a"))
    change = put(record_of("a", revision=2), replaces=1)
    with ThreadPoolExecutor(2) as threads:
        assert [] in threads.map(lambda _: store.commit([change], wait=True), range(2))
    assert stored(store) == [("a", 2, 0)]


def test_of_writers_racing_for_an_entry_one_wins(store, connect, store_location):
    add(store, record_of("a"))

    def write(revision):
        change = put(record_of("a", "one", "two", revision=revision), replaces=1)
        return None if connect(store_location).commit([change], wait=True) else revision

    with ThreadPoolExecutor(4) as threads:
        (winner,) = filter(None, threads.map(write, range(2, 6)))
    assert store.read_records(["a"])["a"].revision == winner
    assert stored(store) == [("a", winner, 0), ("a", winner, 1)]


def test_resolving_leaves_out_what_is_stale_or_has_no_documents(store):
    live, held, bare = record_of("live"), record_of("held"), record_of("bare")
    stale, orphan = record_of("live", revision=7), record_of("orphan")
    add(store, live, held)
    assert store.commit([put(bare, generations=[])], wait=True) == []
    store.write_documents("g1", documents_of(stale) + documents_of(orphan))
    store.refresh()
    matches = [match_of(record) for record in (live, held, bare, stale, orphan)]

    resolved = store.resolve("g1", matches, held={match_of(held), match_of(stale)})

    assert set(resolved) == {match_of(live), match_of(held)}
    assert resolved[match_of(live)].record == live
    assert resolved[match_of(held)] is None
    assert store.resolve("g1", []) == {}


def test_documents_are_written_and_deleted_apart_from_records(store):
    revisions = [record_of("a", "one", "two", revision=revision) for revision in (10, 9)]
    documents = [document for record in revisions for document in documents_of(record)]
    store.write_documents("g1", documents)
    store.write_documents("g1", documents)
    assert stored(store) == [("a", 9, 0), ("a", 9, 1), ("a", 10, 0), ("a", 10, 1)]
    assert store.read_records(["a"]) == {}

    store.delete_documents("g1", [Match("a", 9, 2), Match("absent", 1, 1)])
    store.refresh()
    assert store.retrieve("g1", [probe("one")], (), 10).rankings == [[Match("a", 10, 2)]]


def test_a_change_reaches_every_generation_that_is_still_there(store, connect, store_location):
    store.create_generation("g2", FIELDS, [], 0)
    assert store.commit([put(record_of("a"), None, ["g1", "g2"])], wait=True) == []
    assert store.commit([put(record_of("a", revision=2), 1, ["g1", "g2"])], wait=True) == []
    assert stored(store, "g1") == stored(store, "g2") == [("a", 2, 0)]
    assert store.generations() == ["g1", "g2"]
    store.activate_generation("g1")
    store.activate_generation("g2")
    assert found(store, probe("about a")) == ["a"]

    connect(store_location).drop_generation("g1")

    with pytest.raises(NotFoundError):
        found(store, probe("about a"))
    assert store.commit([put(record_of("a", revision=3), 2, ["g1", "g2"])], wait=True) == []
    assert store.generations() == ["g2"]
    assert stored(store, "g2") == [("a", 3, 0)]


def test_making_a_generation_again_keeps_its_documents(store):
    add(store, record_of("a"))
    store.create_generation("g1", FIELDS, [], 0)
    (document,) = store.scan_documents("g1", ["tokens"])
    assert document.values == {"tokens": values_of("about a")["tokens"]}
