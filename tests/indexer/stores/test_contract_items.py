"""The contract of every store: items, and the collection as a whole."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from mappings.errors import ConflictError, NotFoundError
from mappings.store import Counts, Item
from tests.indexer.stores.samples import FIELDS, add, found, probe, record_of


def test_reading_a_collection_that_was_never_written_creates_nothing(blank, collection_name):
    assert blank.read_item("manifest") is None
    assert blank.item_keys("") == []
    assert list(blank.scan_items("")) == []
    assert blank.read_records(["a"]) == {}
    assert list(blank.scan_records()) == []
    assert blank.count() == Counts(0, 0)
    assert blank.generations() == []
    with pytest.raises(NotFoundError):
        found(blank, probe("anything"))
    blank.refresh()
    blank.delete_item("manifest")
    blank.drop_generation("g1")
    blank.destroy()

    assert blank.describe()
    assert collection_name not in blank.collections()


def test_an_item_is_written_only_over_the_version_named(blank):
    first = blank.write_item("key", b"same", replaces=None)
    second = blank.write_item("key", b"same", replaces=first)
    assert second != first

    for stale in (None, first):
        with pytest.raises(ConflictError):
            blank.write_item("key", b"other", replaces=stale)
    with pytest.raises(ConflictError):
        blank.write_item("absent", b"other", replaces=second)
    assert blank.read_item("key") == Item("key", b"same", second)


def test_an_item_is_deleted_only_at_the_version_named(blank):
    first = blank.write_item("lease", b"mine", replaces=None)
    blank.delete_item("lease", version=first)
    assert blank.read_item("lease") is None

    second = blank.write_item("lease", b"theirs", replaces=None)
    blank.delete_item("lease", version=first)
    assert blank.read_item("lease") == Item("lease", b"theirs", second)

    blank.delete_item("lease")
    assert blank.item_keys("") == []


def test_items_are_listed_by_literal_prefix_in_order(blank):
    keys = ["a/2", "a/10", "a/中文", "a/" + "long" * 250, "a%", "a*", "a_", "A/1", "b/1"]
    for key in keys:
        blank.write_item(key, key.encode(), replaces=None)
    blank.write_item("empty", b"", replaces=None)

    assert blank.item_keys("") == sorted([*keys, "empty"])
    assert [(i.key, i.value) for i in blank.scan_items("a/")] == [
        (key, key.encode()) for key in sorted(keys[:4])
    ]
    for prefix in ("a%", "a*", "a_"):
        assert blank.item_keys(prefix) == [prefix]
    assert blank.read_item("empty").value == b""


def test_an_item_of_fifty_megabytes_comes_back_whole(blank):
    value = random.Random(0).randbytes(10_007) * 4_996
    version = blank.write_item("model", value, replaces=None)
    assert blank.read_item("model") == Item("model", value, version)

    blank.write_item("model", b"small", replaces=version)
    assert [item.value for item in blank.scan_items("")] == [b"small"]


def test_of_writers_racing_for_an_item_one_wins(connect, store_location):
    def take(number):
        try:
            connect(store_location).write_item("lease", b"%d" % number, replaces=None)
        except ConflictError:
            return None
        return b"%d" % number

    with ThreadPoolExecutor(4) as threads:
        winners = [value for value in threads.map(take, range(4)) if value]
    assert winners == [connect(store_location).read_item("lease").value]


def test_destroying_a_collection_leaves_one_with_a_longer_name(
    store, connect, store_location, collection_name
):
    neighbour = connect(store_location, "-2")
    neighbour.write_item("key", b"theirs", replaces=None)
    store.write_item("key", b"mine", replaces=None)
    add(store, record_of("a"))
    ours = [name for name in store.collections() if name.startswith(collection_name)]
    assert ours == [collection_name, f"{collection_name}-2"]

    store.destroy()

    assert collection_name not in store.collections()
    assert (store.read_item("key"), store.count(), store.generations()) == (None, Counts(0, 0), [])
    assert neighbour.read_item("key").value == b"theirs"


def test_a_collection_made_anew_is_not_taken_for_the_old_one(store, connect, store_location):
    old_version = store.write_item("manifest", b"old", replaces=None)
    add(store, record_of("old", "shared words"))
    assert found(store, probe("shared words")) == ["old"]

    other = connect(store_location)
    other.destroy()
    other.create_generation("g1", FIELDS, [], 0)
    new_version = other.write_item("manifest", b"new", replaces=None)
    add(other, record_of("new", "shared words"))

    assert new_version != old_version
    assert store.read_item("manifest") == Item("manifest", b"new", new_version)
    assert found(store, probe("shared words")) == ["new"]
