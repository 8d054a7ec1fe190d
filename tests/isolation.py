"""Every test gets the real WordNet, and none of the developer's own ASKALIKE_* settings."""

import os
from unittest import mock

import pytest

from tests.wordnet import nltk_data

_KEPT = {"ASKALIKE_CACHE"}  # Compiled encoders and lexicons, which are slow to make again.


def pytest_sessionstart():
    for name in [it for it in os.environ if it.upper().startswith("ASKALIKE_")]:
        if name not in _KEPT:
            del os.environ[name]
    os.environ["NLTK_DATA"] = str(nltk_data())
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # As the command line does.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # For tests that import ONNX Runtime before we do.


@pytest.fixture(autouse=True)
def _restored_environment():
    """`askalike --store X COMMAND` passes its options on through the environment."""
    with mock.patch.dict(os.environ):
        yield
