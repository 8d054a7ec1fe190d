"""The store that needs no server: SQLite holds everything, and arrays derived from it search."""

from indexer.stores.embedded.store import EmbeddedStore

__all__ = ["EmbeddedStore"]
