"""Real stores and servers for every test. A server starts when a test first needs it.

To use one that is already running, put its URL in `TEST_SERVER_<NAME>`, such as
`TEST_SERVER_OPENSEARCH_KNN`; `python -m tests.servers NAME` runs one.
"""

import contextlib
import os
import signal
import uuid

import pytest
import urllib3

from tests.servers import ENGINES, SERVERS

pytest_plugins = ["tests.isolation", "tests.language"]

ALL_STORES = ["embedded", *ENGINES]
DEFAULT_STORES = ["embedded", "opensearch", "elasticsearch"]


def pytest_addoption(parser):
    parser.addoption(
        "--all-engines", action="store_true", help="test every engine, and whole clusters"
    )
    parser.addoption("--stores", help=f"test only these, with commas: {','.join(ALL_STORES)}")


def pytest_configure(config):
    config.addinivalue_line("markers", "all_engines: slow, so run only with --all-engines")
    if unknown := set(_chosen_stores(config)) - set(ALL_STORES):
        raise pytest.UsageError(f"--stores takes {', '.join(ALL_STORES)}, not {', '.join(unknown)}")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that servers are stopped.


def pytest_generate_tests(metafunc):
    if "store_name" in metafunc.fixturenames:
        metafunc.parametrize("store_name", _chosen_stores(metafunc.config))
    if "engine_name" in metafunc.fixturenames:
        engines = [name for name in _chosen_stores(metafunc.config) if name in ENGINES]
        metafunc.parametrize("engine_name", engines)


def pytest_runtest_setup(item):
    if item.get_closest_marker("all_engines") and not item.config.getoption("--all-engines"):
        pytest.skip("needs --all-engines")


def _chosen_stores(config):
    if names := config.getoption("--stores"):
        return names.split(",")
    return ALL_STORES if config.getoption("--all-engines") else DEFAULT_STORES


class SharedServers(contextlib.ExitStack):
    """The servers that all tests share. A test that stops a server makes its own."""

    def __init__(self):
        super().__init__()
        self.urls = {}

    def url(self, name):
        if name not in self.urls:
            running = os.environ.get(f"TEST_SERVER_{name.upper().replace('-', '_')}")
            self.urls[name] = running or self.enter_context(SERVERS[name]()).url
        return self.urls[name]


@pytest.fixture(scope="session")
def servers():
    with SharedServers() as shared:
        yield shared


@pytest.fixture
def store_location(store_name, servers, tmp_path):
    """Runs the test on each store: a folder, or an engine's URL."""
    return str(tmp_path / "store") if store_name == "embedded" else servers.url(store_name)


@pytest.fixture
def engine_url(engine_name, servers):
    """Runs the test on each engine."""
    return servers.url(engine_name)


@pytest.fixture(scope="session")
def opensearch_url(servers, pytestconfig):
    """OpenSearch 3 without plugins."""
    if "opensearch" not in _chosen_stores(pytestconfig):
        pytest.skip("--stores leaves out opensearch")
    return servers.url("opensearch")


@pytest.fixture(scope="session")
def valkey_url(servers):
    return servers.url("valkey")


@pytest.fixture
def collection_name(servers):
    """A new name. Every index with this in its name is deleted after the test."""
    name = f"t{uuid.uuid4().hex[:12]}"
    yield name
    for url in (url for server, url in servers.urls.items() if server in ENGINES):
        if indices := urllib3.request("GET", f"{url}/*{name}*/_alias", timeout=60).json():
            urllib3.request("DELETE", f"{url}/{','.join(indices)}", timeout=60)
