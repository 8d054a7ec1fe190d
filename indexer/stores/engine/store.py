"""The `Store` protocol on an engine."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Self

from indexer.stores.engine.client import EngineClient
from indexer.stores.engine.commit import commit
from indexer.stores.engine.documents import Documents
from indexer.stores.engine.generations import Generations
from indexer.stores.engine.indices import PREFIX, Indices
from indexer.stores.engine.items import Items
from indexer.stores.engine.ledger import SUFFIX, Ledger
from indexer.stores.engine.records import Records, match_in, record_in
from mappings.connection import Connection
from mappings.entries import Record
from mappings.errors import StoreError
from mappings.fields import Document, Field, Terms
from mappings.filters import Clause
from mappings.index_bodies import VectorSearch, records_body
from mappings.store import (
    MANIFEST_KEY,
    Change,
    Counts,
    Indexed,
    Item,
    Match,
    Probe,
    Rejection,
    Retrieved,
)

_VECTOR_SEARCH = {
    VectorSearch.SCRIPTS: "k-means cells and scripts",
    VectorSearch.KNN_PLUGIN: "the k-NN plugin's HNSW",
    VectorSearch.DENSE_VECTOR: "its own HNSW",
}
_IDS_IN_A_MESSAGE = 10


class EngineStore:
    """One collection on OpenSearch or Elasticsearch. `mappings.store.Store` has the contract."""

    def __init__(self, client: EngineClient, connection: Connection, collection: str) -> None:
        body = records_body(shards=connection.shards, replicas=connection.replicas)
        self._client = client
        self._indices = Indices(client)
        self._ledger = Ledger(client, collection, body)
        self._items = Items(client, self._ledger, "item")
        self._records = Records(client, self._ledger)
        self._generations = Generations(client, self._ledger, collection, connection)
        self._documents = Documents(client, self._generations)

    @classmethod
    def connect(cls, connection: Connection, collection: str) -> Self:
        """Checks the address and the credentials' form; the engine is first asked when needed."""
        return cls(EngineClient(connection), connection, collection)

    @property
    def location(self) -> str:
        return self._client.location

    def describe(self) -> str:
        engine = self._client.engine
        major, minor = engine.version
        return (
            f"{engine.product} {major}.{minor}, vectors by {_VECTOR_SEARCH[engine.vector_search]}"
        )

    def collections(self) -> list[str]:
        indices = self._indices.owned(f"{PREFIX}*{SUFFIX}")
        return sorted(index.removeprefix(PREFIX).removesuffix(SUFFIX) for index in indices)

    def read_item(self, key: str) -> Item | None:
        return self._items.read(key)

    def write_item(self, key: str, value: bytes, *, replaces: str | None) -> str:
        return self._items.write(key, value, replaces)

    def delete_item(self, key: str, *, version: str | None = None) -> None:
        self._items.delete(key, version)

    def item_keys(self, prefix: str) -> list[str]:
        return self._items.keys(prefix)

    def scan_items(self, prefix: str) -> Iterator[Item]:
        return self._items.scan(prefix)

    def read_records(self, ids: Collection[str]) -> dict[str, Record]:
        return {record.id: record for record in self._records.read(list(ids))}

    def scan_records(self, *, source: str | None = None, after: str = "") -> Iterator[Record]:
        return self._records.scan(source, after)

    def count(self) -> Counts:
        return self._records.count()

    def commit(self, changes: Sequence[Change], *, wait: bool) -> list[Rejection]:
        return commit(self._records, self._documents, changes, wait)

    def refresh(self) -> None:
        self._generations.refresh()

    def generations(self) -> list[str]:
        return self._generations.names()

    def create_generation(
        self, generation: str, fields: Sequence[Field], sample: Sequence[Document], size: int
    ) -> None:
        self._generations.create(generation, fields, sample, size)

    def activate_generation(self, generation: str) -> None:
        self._generations.activate(generation)

    def drop_generation(self, generation: str) -> None:
        self._generations.drop(generation)

    def write_documents(self, generation: str, documents: Sequence[Document]) -> None:
        _raise_for("write", self._documents.write(generation, documents, refresh=False))

    def delete_documents(self, generation: str, matches: Sequence[Match]) -> None:
        _raise_for("delete", self._documents.delete(generation, matches, refresh=False))

    def replace_facets(self, generation: str, facets: Mapping[Match, Terms]) -> None:
        self._documents.replace_facets(generation, facets)

    def scan_documents(self, generation: str, fields: Collection[str]) -> Iterator[Document]:
        return self._documents.scan(generation, fields)

    def retrieve(
        self, generation: str, probes: Sequence[Probe | None], clauses: Sequence[Clause], limit: int
    ) -> Retrieved:
        manifest = self._items.version_search(MANIFEST_KEY)
        rankings, reply = self._documents.rank(generation, probes, clauses, limit, manifest)
        hits = reply["hits"]["hits"]
        return Retrieved(rankings, hits[0]["fields"]["version"][0] if hits else None)

    def resolve(
        self, generation: str, matches: Sequence[Match], *, held: Collection[Match] = ()
    ) -> dict[Match, Indexed | None]:
        held = set(held)
        wanted = [self._records.wanted(m.entry_id, stamp_only=m in held) for m in matches]
        unheld = [match for match in matches if match not in held]
        documents, replies = self._documents.get(generation, unheld, wanted)
        resolved: dict[Match, Indexed | None] = {}
        for match, found in zip(matches, map(self._indices.found, replies), strict=True):
            if not found or match_in(match.entry_id, found) != match:
                continue
            if match in held:
                resolved[match] = None
            elif len(documents.get(match, ())) == match.phrasings:
                resolved[match] = Indexed(record_in(found), documents[match])
        return resolved

    def destroy(self) -> None:
        for generation in self.generations():
            self.drop_generation(generation)
        self._indices.drop(self._ledger.name)

    def close(self) -> None:
        self._client.close()


def _raise_for(action: str, reasons: Mapping[str, str]) -> None:
    if reasons:
        ids = ", ".join(map(repr, list(reasons)[:_IDS_IN_A_MESSAGE]))
        more = len(reasons) - _IDS_IN_A_MESSAGE
        ids += f" and {more:,} more" if more > 0 else ""
        raise StoreError(f"cannot {action} the documents of {ids}: {next(iter(reasons.values()))}")
