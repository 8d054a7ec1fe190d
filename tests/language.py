"""The real lexicons and default encoders, loaded once for every test that asks for them."""

import pytest

from askalike import Progress, Settings
from ingest_plugins.analysis import Analyser
from ingest_plugins.encoder import ENGLISH, MULTILINGUAL, load_encoder
from ingest_plugins.lexicons import available_lexicons


def analyser_with(digests, resources, synonyms=()):
    """Over lexicons that this host has compiled."""
    return Analyser.on_host(resources, digests, synonyms)


@pytest.fixture(scope="session")
def resources():
    return Settings.load().resources


@pytest.fixture(scope="session")
def lexicon_digests(resources):
    digests = available_lexicons(resources, Progress())
    assert digests.keys() == {"wordnet", "cilin"}
    return digests


@pytest.fixture(scope="session")
def analyser(lexicon_digests, resources):
    return analyser_with(lexicon_digests, resources)


@pytest.fixture(scope="session")
def english_encoder(resources):
    return load_encoder(ENGLISH, resources)


@pytest.fixture(scope="session")
def multilingual_encoder(resources):
    return load_encoder(MULTILINGUAL, resources)
