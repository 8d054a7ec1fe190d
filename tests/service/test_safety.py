import gzip
import json
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from typer.testing import CliRunner

from askalike import Collection, InputError
from askalike.cli import app as command_line
from askalike.service import limits
from askalike.service.settings import ServiceSettings
from ingest_plugins.encoder import Encoder
from tests.servers.server import HOST, free_port
from tests.service.running import FAQ, PATIENCE, bearer, client_of

HELP = "/v1/collections/help"
QUERY = {"query": "password"}
KEYS = {
    "api_key": "writer",
    "read_key": "reader",
    "keys": [{"key": "tenant", "access": "write", "collections": ["own"]}],
}
OPEN = {"/health", "/ready", "/v1/access"}
READING_POSTS = re.compile(r"/(search|search/batch|_search|asked|compare|rerank|embeddings)$")


@pytest.fixture(scope="module")
def keyed(tmp_path_factory):
    with client_of(tmp_path_factory.mktemp("store"), **KEYS) as client:
        client.post(f"{HELP}/entries", json={"entries": FAQ}, headers=bearer("writer"))
        yield client


def operations(client):
    """Every one that is documented, so that a new route is held to these rules too."""
    for path, methods in client.get("/openapi.json").json()["paths"].items():
        for method in methods:
            yield method.upper(), path, re.sub("{.*?}", "1", path.replace("{name}", "help"))


def test_every_route_needs_a_key(keyed):
    for method, path, url in operations(keyed):
        for headers in ({}, bearer("wrong"), {"Authorization": "Basic !"}):
            reply = keyed.request(method, url, headers=headers)
            assert reply.status_code == (200 if path in OPEN else 401), (method, path)


def test_a_key_opens_only_its_own_collections(keyed):
    for method, path, url in operations(keyed):
        if "{name}" in path:
            assert keyed.request(method, url, headers=bearer("tenant")).status_code == 403, path
    assert keyed.get("/v1/collections", headers=bearer("tenant")).json() == {"collections": []}
    assert "help" not in keyed.get("/v1/collections/own", headers=bearer("tenant")).text


def test_a_read_key_changes_nothing(keyed):
    for method, path, url in operations(keyed):
        is_reading = not path.endswith("/gaps") if method == "GET" else READING_POSTS.search(path)
        status = keyed.request(method, url, headers=bearer("reader")).status_code
        assert (status == 403) == (not is_reading), (method, path)


def test_a_client_can_learn_what_its_key_allows(keyed, client):
    assert not client.get("/v1/access").json()["key_needed"]
    assert keyed.get("/v1/access").json()["access"] == "none"
    assert keyed.get("/v1/access", headers=bearer("tenant")).json() == {
        "key_needed": True,
        "access": "write",
        "collections": ["own"],
        "default_collection": None,
    }


def test_forty_collections_share_an_encoder_and_nothing_else(tmp_path, monkeypatch):
    names = [f"tenant{number}" for number in range(40)]
    keys = [{"key": f"key-{name}", "access": "write", "collections": [name]} for name in names]
    encoders, encode = set(), Encoder.encode
    monkeypatch.setattr(Encoder, "encode", lambda it, texts: encoders.add(it) or encode(it, texts))
    with client_of(tmp_path, keys=keys) as client:
        for name in names:
            client.put(
                f"/v1/collections/{name}/entries/{name}",
                json={"question": "How do I reset my password?"},
                headers=bearer(f"key-{name}"),
            )
        for name, other in zip(names, reversed(names), strict=True):
            own, foreign = (
                client.post(
                    f"/v1/collections/{it}/search", json=QUERY, headers=bearer(f"key-{name}")
                )
                for it in (name, other)
            )
            assert [hit["id"] for hit in own.json()["hits"]] == [name]
            assert foreign.status_code == 403
    assert len(encoders) == 1


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Origin": "https://elsewhere.example"}, 403),
        ({"Origin": f"http://{HOST}:3000"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Host": "rebound.example", "Origin": "http://rebound.example"}, 403),
        ({"Host": "localhost.example"}, 403),
        ({"Origin": f"http://{HOST}", "Sec-Fetch-Site": "same-origin"}, 200),
        ({"Host": "[::1]:8000"}, 200),
    ],
)
def test_without_a_key_only_this_machines_own_pages_are_served(client, headers, status):
    assert client.post(f"{HELP}/search", json=QUERY, headers=headers).status_code == status
    assert client.get(f"{HELP}/export", headers=headers).status_code == status


def test_an_origin_can_be_allowed(tmp_path):
    origin = {"Origin": "https://help.example"}
    with client_of(tmp_path, origins=["https://help.example"]) as client:
        assert "access-control-allow-origin" in client.get("/health", headers=origin).headers
        assert client.get("/health", headers=origin).status_code == 200
        assert client.get("/health", headers={"Origin": "https://other.example"}).status_code == 403


def test_an_open_address_is_refused_without_a_key(tmp_path, monkeypatch):
    monkeypatch.setattr("uvicorn.run", lambda *_, **__: pytest.fail("it would have listened"))
    result = CliRunner().invoke(command_line, ["serve", "--host", "0.0.0.0", "--store", tmp_path])
    assert "set ASKALIKE_API_KEY" in str(result.exception)


@pytest.mark.parametrize(
    "keys", ["secret", '[{"key": "secret", "collection": ["a"]}]', '[{"key": "se cret"}]']
)
def test_mistyped_keys_are_refused_without_being_shown(keys, monkeypatch):
    monkeypatch.setenv("ASKALIKE_KEYS", keys)
    with pytest.raises(InputError, match="ASKALIKE_KEYS") as raised:
        ServiceSettings.load()
    assert "cret" not in str(raised.value)


def test_keys_are_read_from_the_environment(monkeypatch):
    monkeypatch.setenv("ASKALIKE_KEYS", json.dumps(KEYS["keys"]))
    monkeypatch.setenv("ASKALIKE_API_KEY", "from-a-file\n")
    keys = ServiceSettings.load().all_keys
    assert [it.key.get_secret_value() for it in keys] == ["from-a-file", "tenant"]


def _nested(depth):
    return b'{"query": "a", "filter": {"a": %b1%b}}' % (b"[" * depth, b"]" * depth)


_TOO_LONG = b" " * (limits.BODY_BYTES + 1)
_GZIP = {"Content-Encoding": "gzip"}


@pytest.mark.parametrize(
    ("path", "request_parts", "status", "cause"),
    [
        ("search", {"content": _TOO_LONG}, 413, "bytes"),
        ("search", {"content": iter([_TOO_LONG])}, 413, "bytes"),
        ("search", {"content": gzip.compress(_TOO_LONG), "headers": _GZIP}, 413, "bytes"),
        ("search", {"content": gzip.compress(b"{}")[:-2], "headers": _GZIP}, 400, "gzip"),
        ("search", {"content": _nested(40)}, 413, "nests"),
        ("search", {"content": _nested(100_000)}, 400, "not JSON"),
        ("search", {"content": '{"query": "café"}'.encode("cp1252")}, 400, "UTF-8"),
        ("search", {"json": {"query": "a" * 10_001}}, 413, "characters"),
        ("search", {"content": b'{"query": "a", "filter": {}, "filter": {}}'}, 400, "twice"),
        ("search", {"json": {"query": " "}}, 400, "blank"),
        ("search", {"json": QUERY | {"filters": {}}}, 400, "filters"),
        ("search", {"json": QUERY | {"top": -1}}, 400, "top"),
        ("search/batch", {"json": {"queries": ["a"] * 257}}, 413, "queries"),
        ("search/batch", {"json": {"queries": ["a"] * 11, "top": 1_000}}, 413, "hits"),
        ("entries", {"json": {"entries": [{"question": "a"}] * 501}}, 413, "entries"),
        ("bulk", {"json": {"entries": [0] * 100_001}}, 413, "entries"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_refused_with_its_cause(client, path, request_parts, status, cause):
    reply = client.post(f"{HELP}/{path}", **request_parts)
    assert reply.status_code == status
    assert cause in reply.json()["error"]["message"]


def test_json_is_understood_as_curl_and_powershell_send_it(client):
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    reply = client.post(
        f"{HELP}/search", content='{"query": "密码"}'.encode("utf-8-sig"), headers=form
    )
    assert reply.json()["query"] == "密码"


def test_overload_is_refused_cleanly_while_probes_are_answered(tmp_path, monkeypatch):
    entered, released = threading.Event(), threading.Event()

    def stalled(_):
        entered.set()
        released.wait(PATIENCE)
        return []

    monkeypatch.setattr(Collection, "collections", stalled)
    with client_of(tmp_path, most_requests=1) as client, ThreadPoolExecutor() as pool:
        first = pool.submit(client.get, "/v1/collections")
        entered.wait(PATIENCE)
        refused, health = client.get("/v1/access"), client.get("/health")
        released.set()
        assert (refused.status_code, refused.headers["retry-after"]) == (429, "1")
        assert health.status_code == first.result().status_code == 200
        assert client.get("/v1/access").status_code == 200


def test_a_store_that_is_down_makes_the_service_unready_but_not_dead():
    with client_of(f"http://user:hidden@{HOST}:{free_port()}") as client:
        assert client.get("/health").status_code == 200
        for reply in (client.get("/ready"), client.post(f"{HELP}/search", json=QUERY)):
            assert (reply.status_code, reply.headers["retry-after"]) == (503, "5")
            assert "hidden" not in reply.text


@pytest.mark.parametrize("odd", ['"\\ud83d"', "1e999", "9" * 400, "NaN", '"\\u0000"'])
def test_odd_json_values_fail_nothing(client, base, odd):
    client.post(f"{base}/entries", json={"entries": FAQ[:1]})
    match = '{"match": {"question": "a"}}'
    for path, body in {
        f"{base}/search": '{"query": "a", "filter": {"a": ?, "b": {"gt": ?}, "_cluster": ?}}',
        f"{base}/search/batch": '{"queries": ["a"], "top": ?}',
        f"{base}/asked": '{"question": ?}',
        f"{base}/entries": '{"entries": [{"id": ?, "question": "a", "b": ?}]}',
        f"{base}/delete": '{"ids": [?]}',
        f"{base}/feedback": '{"query": "a", "id": ?}',
        f"{base}/rulings": '{"a": ?, "b": "reset", "same": true}',
        "/v2/rerank": '{"query": "a", "documents": [?], "return_documents": true}',
        "/v1/embeddings": '{"model": "english", "input": ?}',
        "/help/_search": f'{{"query": {match}, "min_score": ?, "_source": ?}}',
    }.items():
        assert client.post(path, content=body.replace("?", odd)).status_code < 500, path
