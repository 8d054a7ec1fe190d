import contextlib

import pytest

from askalike import Collection
from indexer.stores import open_store
from ingest_plugins.encoder import Encoder


@pytest.fixture
def faq(store_location, collection_name):
    """A collection that was never written, on each store."""
    with Collection(collection_name, store=store_location) as collection:
        yield collection


@pytest.fixture
def faq_store(faq):
    """What lies under `faq`, as another process would see it."""
    with contextlib.closing(open_store(faq.settings.connection, faq.name)) as store:
        yield store


@pytest.fixture
def embedded(tmp_path):
    """A collection that was never written, for what does not depend on the store."""
    with Collection(store=tmp_path / "store") as collection:
        yield collection


@pytest.fixture
def encoded(monkeypatch):
    """Every question, answer and word that an encoder has been given."""
    texts, encode = [], Encoder._encode

    def watched(self, batch, *arguments):
        texts.extend(batch)
        return encode(self, batch, *arguments)

    monkeypatch.setattr(Encoder, "_encode", watched)
    return texts
