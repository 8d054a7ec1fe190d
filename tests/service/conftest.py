import httpx
import pytest

from tests.service.running import FAQ, PATIENCE, bearer, client_of, served


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    """Without a key. Its collection `help` holds the FAQ, and is only read."""
    with client_of(tmp_path_factory.mktemp("store")) as client:
        client.post("/v1/collections/help/entries", json={"entries": FAQ}).raise_for_status()
        yield client


@pytest.fixture
def base(collection_name):
    """The path of a collection that does not exist yet."""
    return f"/v1/collections/{collection_name}"


@pytest.fixture(scope="session")
def service(tmp_path_factory):
    """`askalike serve`, with the keys `writer` and `reader`, and the FAQ in `help`."""
    settings = {"api_key": "writer", "read_key": "reader", "refit_after": 1e6}
    with served("--workers", "1", store=tmp_path_factory.mktemp("store"), **settings) as program:
        url, headers = f"{program.url}/v1/collections/help/entries", bearer("writer")
        httpx.post(url, json={"entries": FAQ}, headers=headers, timeout=PATIENCE).raise_for_status()
        yield program
