"""Real servers for tests and benchmarks, fetched on first use and run on loopback."""

from functools import partial

from tests.servers.engines import Elasticsearch, OpenSearch
from tests.servers.valkey import Valkey

ENGINES = {
    "opensearch": partial(OpenSearch, "3.5.0"),
    "opensearch-knn": partial(OpenSearch, "3.5.0", plugins=["opensearch-knn"]),
    "opensearch2": partial(OpenSearch, "2.19.1"),
    "opensearch2-knn": partial(OpenSearch, "2.19.1", plugins=["opensearch-knn"]),
    "elasticsearch": partial(Elasticsearch, "8.19.21"),
    "elasticsearch9": partial(Elasticsearch, "9.2.0"),
}
SERVERS = ENGINES | {"valkey": Valkey}
"""By name. Calling one makes a `Server`, which `with` starts and removes."""
