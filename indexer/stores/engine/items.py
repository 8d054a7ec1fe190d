"""Versioned bytes under a key.

A large value is written as parts under its new version, and then a head that names them: the
engines limit the size of a request, and a reader sees all of one version or all of the next.
"""

import base64
import hashlib
import secrets
from collections.abc import Iterator, Sequence

from indexer.stores.engine import bulk
from indexer.stores.engine.client import EngineClient
from indexer.stores.engine.faults import Fault
from indexer.stores.engine.ledger import Ledger
from mappings.errors import ConflictError, StoreError
from mappings.index_bodies import Json
from mappings.store import Item

_PART_BYTES = 3_000_000
_HEAD = ("version", "parts")


class Items:
    """The keys of one `kind` are apart from those of another."""

    def __init__(self, client: EngineClient, ledger: Ledger, kind: str) -> None:
        self._client = client
        self._ledger = ledger
        self._kind = kind

    def read(self, key: str) -> Item | None:
        return next(self._read([key]), None)

    def write(self, key: str, value: bytes, replaces: str | None) -> str:
        conflict = ConflictError(f"another writer changed {key!r} meanwhile")
        seen = self._head(key)
        if _version(seen) != replaces:
            raise conflict
        # Random, since the engine's own numbers start again when a collection is made anew.
        version = secrets.token_hex(8)
        first, *rest = [
            base64.b64encode(value[start : start + _PART_BYTES]).decode()
            for start in range(0, len(value) or 1, _PART_BYTES)
        ]
        part_ids = _part_ids(version, len(rest))
        alias = self._ledger.alias
        parts = zip(part_ids, rest, strict=True)
        self._check(
            self._ledger.write([bulk.put(alias, id, {"value": part}) for id, part in parts])
        )

        head = {"kind": self._kind, "id": key, "weight": len(first), "value": first}
        swap = bulk.swap(
            alias, self._id(key), head | {"version": version, "parts": len(rest)}, seen
        )
        (fault,) = self._ledger.write([swap], refresh=True)
        # A request that was sent twice conflicts with itself.
        if fault and _version(self._head(key)) != version:
            self._ledger.write([bulk.delete(alias, part_id) for part_id in part_ids])
            raise conflict if fault.is_conflict else self._client.refusal(fault)
        self._delete_parts(seen)
        return version

    def delete(self, key: str, version: str | None = None) -> None:
        while (seen := self._head(key)) and version in (None, _version(seen)):
            action = bulk.delete(self._ledger.alias, self._id(key), seen)
            (fault,) = self._ledger.write([action], refresh=True)
            if not (fault and fault.is_conflict):
                self._check([fault])
                self._delete_parts(seen)
                return

    def keys(self, prefix: str) -> list[str]:
        return [key for keys in self._batches(prefix) for key in keys]

    def scan(self, prefix: str) -> Iterator[Item]:
        for keys in self._batches(prefix):
            yield from self._read(keys)

    def version_search(self, key: str) -> tuple[Json, Json]:
        """A search whose one hit, if any, has the item's `version` among its fields."""
        header = {"index": self._ledger.name, "routing": self._id(key), "ignore_unavailable": True}
        body = {"stored_fields": "_none_", "docvalue_fields": ["version"], "size": 1}
        return header, body | {"query": {"ids": {"values": [self._id(key)]}}}

    def _batches(self, prefix: str) -> Iterator[list[str]]:
        return self._ledger.scan_ids(self._kind, [{"prefix": {"id": prefix}}] if prefix else [])

    def _read(self, keys: Sequence[str]) -> Iterator[Item]:
        for found in filter(None, self._ledger.get([self._id(key) for key in keys])):
            head = found["_source"]
            key, version = head["id"], head["version"]
            parts = list(filter(None, self._ledger.get(_part_ids(version, head["parts"]))))
            if len(parts) == head["parts"]:
                pieces = [base64.b64decode(part["_source"]["value"]) for part in [found, *parts]]
                yield Item(key, b"".join(pieces), version)
            elif _version(self._head(key)) != version:
                yield from self._read([key])
            else:
                raise StoreError(f"{self._ledger.name} has lost part of {key!r}")

    def _head(self, key: str) -> Json | None:
        return self._ledger.get([self._id(key)], _HEAD)[0]

    def _delete_parts(self, head: Json | None) -> None:
        if head:
            ids = _part_ids(head["fields"]["version"][0], head["fields"]["parts"][0])
            self._check(self._ledger.write([bulk.delete(self._ledger.alias, id) for id in ids]))

    def _check(self, faults: Sequence[Fault | None]) -> None:
        if fault := next(filter(None, faults), None):
            raise self._client.refusal(fault)

    def _id(self, key: str) -> str:
        """A key may be longer than an engine's ids."""
        return f"{self._kind}:{hashlib.blake2b(key.encode(), digest_size=16).hexdigest()}"


def _version(head: Json | None) -> str | None:
    return head["fields"]["version"][0] if head else None


def _part_ids(version: str, count: int) -> list[str]:
    return [f"part:{version}:{number}" for number in range(count)]
