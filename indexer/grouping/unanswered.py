"""A bounded count of the queries that got no answer, shared by every process."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress

import orjson

from mappings.entries import digest_of
from mappings.errors import ConflictError
from mappings.store import Store

_PREFIX = "unanswered/"
_BUCKET_QUERIES = 200  # In each of 256 buckets, so that writers seldom meet.
_LONGEST_QUERY = 500


def count_unanswered(store: Store, query: str) -> None:
    """A full bucket forgets the earliest of its rarest queries."""
    query = query[:_LONGEST_QUERY]

    def count(counts: dict[str, int]) -> None:
        if query not in counts and len(counts) >= _BUCKET_QUERIES:
            del counts[min(counts, key=counts.__getitem__)]
        counts[query] = counts.get(query, 0) + 1

    _update(store, _bucket(query), count)


def read_unanswered(store: Store) -> Counter[str]:
    counts: Counter[str] = Counter()
    for item in store.scan_items(_PREFIX):
        counts.update(orjson.loads(item.value))
    return counts


def forget_unanswered(store: Store, queries: Iterable[str]) -> None:
    doomed, stored = defaultdict(list), set(store.item_keys(_PREFIX))
    for query in queries:
        doomed[_bucket(query)].append(query)
    for key in stored & doomed.keys():

        def forget(counts: dict[str, int], key: str = key) -> None:
            for query in doomed[key]:
                counts.pop(query, None)

        _update(store, key, forget)


def _bucket(query: str) -> str:
    return _PREFIX + digest_of(query)[:2]


def _update(store: Store, key: str, change: Callable[[dict[str, int]], None]) -> None:
    while True:
        item = store.read_item(key)
        change(counts := orjson.loads(item.value) if item else {})
        with suppress(ConflictError):
            store.write_item(key, orjson.dumps(counts), replaces=item.version if item else None)
            return
