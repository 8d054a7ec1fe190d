import pytest

from tests.indexer.stores.samples import FIELDS
from tests.servers.proxy import Proxy


@pytest.fixture
def proxy(opensearch_url):
    with Proxy(opensearch_url) as proxy:
        yield proxy


@pytest.fixture
def proxied(connect, proxy):
    """A collection with one empty generation, `g1`, behind the proxy."""
    store = connect(proxy.url)
    store.create_generation("g1", FIELDS, [], 0)
    return store
