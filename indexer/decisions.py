"""Keeps people's decisions in the store. A later one on the same matter replaces the earlier."""

from contextlib import suppress
from typing import TypeVar

import orjson

from mappings.decisions import Feedback, Ruling, SynonymList
from mappings.errors import ConflictError
from mappings.store import Store

Decision = TypeVar("Decision", Feedback, Ruling, SynonymList)


def write_decision(store: Store, decision: Decision) -> None:
    put_item(store, decision.key, orjson.dumps(decision))


def read_decisions(store: Store, kind: type[Decision]) -> list[Decision]:
    return [kind(**orjson.loads(item.value)) for item in store.scan_items(kind.PREFIX)]


def put_item(store: Store, key: str, value: bytes) -> None:
    """Write an item, whatever it holds now."""
    while True:
        item = store.read_item(key)
        with suppress(ConflictError):
            store.write_item(key, value, replaces=item.version if item else None)
            return
