"""How the console's files are served."""

from importlib.resources import files

import pytest

from tests.service.running import client_of

TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg"}


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with client_of(tmp_path_factory.mktemp("store"), api_key="unsent") as client:
        yield client


def test_every_file_is_served_without_a_key_under_the_policy(client):
    folder = files("askalike") / "console"
    paths = {f"/console/{it.relative_to(folder)}": it.suffix for it in folder.rglob("*.*")}
    for path, ending in (paths | {"/": ".html"}).items():
        headers = client.get(path).raise_for_status().headers
        assert headers["content-type"].startswith(TYPES[ending])
        assert "default-src 'none'" in headers["content-security-policy"]
        assert "unsafe" not in headers["content-security-policy"]


def test_an_unchanged_file_is_not_sent_again(client):
    tag = client.get("/console/main.js").headers["etag"]
    assert client.get("/console/main.js", headers={"If-None-Match": tag}).status_code == 304


@pytest.mark.parametrize("path", ["missing.js", "views", "%2e%2e/settings.py", "a%00b"])
def test_nothing_else_is_served(client, path):
    assert client.get(f"/console/{path}").status_code == 404


def test_a_collection_may_be_called_console(client):
    assert client.get("/console/_search").status_code == 401
