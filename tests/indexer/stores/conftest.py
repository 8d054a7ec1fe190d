import contextlib

import pytest

from indexer.stores import open_store
from mappings.connection import Connection
from tests.indexer.stores.samples import FIELDS


@pytest.fixture
def connect(collection_name):
    """Opens stores that share nothing but their location, as two processes would."""
    with contextlib.ExitStack() as stack:

        def connect(location, suffix="", **settings):
            store = open_store(Connection(location, **settings), collection_name + suffix)
            return stack.enter_context(contextlib.closing(store))

        yield connect


@pytest.fixture
def blank(connect, store_location):
    """A collection that was never written, on each store."""
    return connect(store_location)


@pytest.fixture
def store(blank):
    """A collection with one empty generation, `g1`, on each store."""
    blank.create_generation("g1", FIELDS, [], 0)
    return blank
