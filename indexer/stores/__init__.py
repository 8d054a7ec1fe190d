"""The stores. Nothing outside this package asks which one it has."""

from pathlib import Path

from mappings.connection import Connection
from mappings.store import Store, check_collection_name


def open_store(connection: Connection, collection: str) -> Store:
    """The store of one collection. Each kind is imported on demand, to keep start-up short."""
    check_collection_name(collection)
    if "://" in connection.store:
        from indexer.stores.engine import EngineStore

        return EngineStore.connect(connection, collection)

    from indexer.stores.embedded import EmbeddedStore

    return EmbeddedStore(Path(connection.store).expanduser(), collection)
