"""The store on OpenSearch and Elasticsearch."""

from indexer.stores.engine.client import EngineClient
from indexer.stores.engine.faults import RefusedError
from indexer.stores.engine.store import EngineStore

__all__ = ["EngineClient", "EngineStore", "RefusedError"]
