"""The stores. Nothing outside this package asks which one it has."""

from contextlib import closing
from pathlib import Path

from mappings.connection import Connection
from mappings.index_bodies import Engine
from mappings.store import Store, check_collection_name


def open_store(connection: Connection, collection: str) -> Store:
    """The store of one collection. Each kind is imported on demand, to keep start-up short."""
    check_collection_name(collection)
    if is_engine(connection):
        from indexer.stores.engine import EngineStore

        return EngineStore.connect(connection, collection)

    from indexer.stores.embedded import EmbeddedStore

    return EmbeddedStore(Path(connection.store).expanduser(), collection)


def is_engine(connection: Connection) -> bool:
    return "://" in connection.store


def engine_at(connection: Connection) -> Engine | None:
    """The kind of engine that answers there, or None for a folder."""
    if not is_engine(connection):
        return None

    from indexer.stores.engine import EngineClient

    with closing(EngineClient(connection)) as client:
        return client.engine
