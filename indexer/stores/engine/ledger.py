"""The one index that holds a collection's records and items."""

import contextlib
from collections.abc import Iterator, Sequence

from indexer.stores.engine import bulk
from indexer.stores.engine.client import EngineClient
from indexer.stores.engine.faults import Fault, MissingIndexError
from indexer.stores.engine.indices import PREFIX, Indices
from mappings.index_bodies import Json

SUFFIX = ".records"
_BATCH_BYTES = 4_000_000


class Ledger:
    """Made on the first write. Until then it reads as empty."""

    def __init__(self, client: EngineClient, collection: str, body: Json) -> None:
        self.name = f"{PREFIX}{collection}{SUFFIX}"
        self.alias = f"{self.name}.write"
        self._client = client
        self._indices = Indices(client)
        self._body = body
        self._is_claimed = False

    def create(self) -> None:
        if not self._indices.claim(self.alias):
            self._indices.create(self.name, self.alias, self._body, {})
        self._is_claimed = True

    def wanted(self, document_id: str, stored: Sequence[str] = ()) -> Json:
        """One of the `docs` of a get: the source, or else only these stored fields."""
        address: Json = {"_index": self.name, "_id": document_id}
        return address | {"stored_fields": stored, "_source": False} if stored else address

    def get(self, ids: Sequence[str], stored: Sequence[str] = ()) -> list[Json | None]:
        """The latest of each document, refreshed or not."""
        replies = self._client.get([self.wanted(document_id, stored) for document_id in ids])
        return [self._indices.found(reply) for reply in replies]

    def write(self, actions: Sequence[bytes], *, refresh: bool = False) -> list[Fault | None]:
        if actions and not self._is_claimed:
            self.create()
        faults = bulk.send(self._client, actions, refresh=refresh)
        if faults and all(fault and fault.is_missing_index for fault in faults):
            self.create()  # The collection was destroyed since this process last wrote.
            faults = bulk.send(self._client, actions, refresh=refresh)
        return faults

    def refresh(self) -> None:
        self._indices.refresh(self.name)

    def scan_ids(self, kind: str, conditions: Sequence[Json]) -> Iterator[list[str]]:
        """The `id` of each such document in order, in batches small enough to get at once."""
        query = {"bool": {"filter": [{"term": {"kind": kind}}, *conditions]}}
        hits = self._indices.walk(self.name, query, ["id"], "weight")
        with contextlib.suppress(MissingIndexError):
            for batch in bulk.batches(hits, lambda hit: hit["fields"]["weight"][0], _BATCH_BYTES):
                yield [hit["sort"][0] for hit in batch]
