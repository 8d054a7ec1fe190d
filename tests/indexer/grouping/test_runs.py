"""Stored runs, stable ids, and the count of unanswered queries."""

import contextlib
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from indexer.grouping import unanswered
from indexer.grouping.runs import Run, Runs, paged
from indexer.grouping.stable_ids import inherited_ids
from indexer.stores import open_store
from mappings.connection import Connection
from mappings.errors import BusyError

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=100)


@pytest.fixture
def store(tmp_path):
    with contextlib.closing(open_store(Connection(str(tmp_path)), "runs")) as store:
        yield store


def test_a_run_writes_only_new_pages_and_the_one_before_stays_readable(store):
    runs, rows = Runs(store, "kind"), list(range(5_000))
    first = runs.write({}, {"rows": rows})
    before = list(store.scan_items("run/kind/page/"))
    runs.sweep(second := runs.write({}, {"rows": [*rows, -1]}), first)

    assert len(set(store.scan_items("run/kind/page/")) - set(before)) == 1
    assert list(runs.rows(first, "rows")) == rows
    assert list(runs.rows(runs.find(), "rows", 3_999)) == [*rows[3_999:], -1]
    runs.sweep(second)
    with pytest.raises(BusyError, match="replaced"):
        list(runs.rows(first, "rows"))


@seeded
@given(st.lists(st.booleans(), max_size=20), st.integers(1, 5))
def test_pages_hold_each_row_that_is_still_there_once(is_live, limit):
    def show(rows):
        return [it if is_live[it] else None for it in rows]

    seen, offset = [], 0
    while offset is not None:
        page = paged(range(offset, 99), show, Run(0, {}, {}, {}), len(is_live), offset, limit)
        assert len(page.items) == limit or page.next is None
        seen, offset = seen + page.items, page.next
    assert seen == [row for row, it in enumerate(is_live) if it]


def test_the_larger_part_of_a_split_keeps_the_id_and_a_merge_takes_the_larger_one():
    split, merged = [(0, 7), (1, 7), (1, 7)], [(2, 4), (2, 5), (2, 5), (2, None)]
    assert inherited_ids(split + merged, 4, 9) == ([9, 7, 5, 10], 11)


@seeded
@given(st.lists(st.tuples(st.integers(0, 5), st.none() | st.integers(1, 4))))
def test_ids_are_distinct_and_either_inherited_or_never_used(memberships):
    ids, unused = inherited_ids(memberships, 6, 10)
    assert len(set(ids)) == 6
    assert all((group, id) in memberships or 10 <= id < unused for group, id in enumerate(ids))


def test_no_count_is_lost_between_writers(store):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: unanswered.count_unanswered(store, "why?"), range(40)))
    assert unanswered.read_unanswered(store) == {"why?": 40}


def test_a_flood_of_rare_queries_is_bounded_and_spares_a_common_one(store, monkeypatch):
    monkeypatch.setattr(unanswered, "_BUCKET_QUERIES", 3)
    monkeypatch.setattr(unanswered, "_bucket", lambda _: "unanswered/00")
    for query in ["common", "common", *map(str, range(20))]:
        unanswered.count_unanswered(store, query)
    assert unanswered.read_unanswered(store) == {"common": 2, "18": 1, "19": 1}
