"""Being let in to an engine, without showing the credentials to anyone else."""

import base64
import hashlib
import hmac
import logging
import os
import re
import traceback
from urllib.parse import quote

import pytest
import trustme
import yaml

from mappings.errors import AskalikeError, InputError, NotReadyError, StoreError
from tests.indexer.stores.samples import FIELDS, add, found, probe, record_of
from tests.servers import ENGINES
from tests.servers.server import HOST, free_port

SECRET = "hunter2"
PASSWORD = f"{SECRET}/ö@#,?:"
ROLES = {
    role: {"cluster": ["monitor"], "indices": [{"names": ["askalike.*"], "privileges": privileges}]}
    for role, privileges in [
        ("writer", ["read", "write", "manage"]),
        ("reader", ["read", "view_index_metadata"]),
    ]
}


@pytest.fixture(scope="module")
def secured(tmp_path_factory, pytestconfig):
    """Elasticsearch with TLS from a private CA, and a user for each role."""
    if "elasticsearch" not in (pytestconfig.getoption("--stores") or "elasticsearch").split(","):
        pytest.skip("--stores leaves out elasticsearch")
    authority, ca_file = trustme.CA(), tmp_path_factory.mktemp("tls") / "ca.pem"
    authority.cert_pem.write_to_path(ca_file)
    certificate = authority.issue_cert(HOST)
    salt = bytes(32)
    key = hashlib.pbkdf2_hmac("sha512", PASSWORD.encode(), salt, 1_000, 32)
    hashed = b"{PBKDF2}1000$%s$%s" % (base64.b64encode(salt), base64.b64encode(key))
    users = [role.encode() for role in ROLES]
    files = {
        "node.key": certificate.private_key_pem.bytes(),
        "node.pem": certificate.cert_chain_pems[0].bytes(),
        "roles.yml": yaml.safe_dump(ROLES).encode(),
        "users": b"\n".join(b"%s:%s" % (user, hashed) for user in users),
        "users_roles": b"\n".join(b"%s:%s" % (user, user) for user in users),
    }
    settings = {
        "xpack.security.enabled": True,
        "xpack.security.http.ssl.enabled": True,
        "xpack.security.http.ssl.key": "node.key",
        "xpack.security.http.ssl.certificate": "node.pem",
    }
    with ENGINES["elasticsearch"](settings=settings, files=files) as server:
        yield server.url, ca_file


@pytest.fixture(autouse=True)
def no_secret_is_logged(caplog):
    caplog.set_level(logging.DEBUG)
    caplog.set_level(logging.INFO, "botocore")
    caplog.handler.setLevel(logging.DEBUG)
    yield
    assert SECRET not in "".join(map(logging.Formatter().format, caplog.get_records("call")))


def failure_of(work, kind=StoreError):
    """The one-line message, once it is shown that the whole traceback holds no secret."""
    with pytest.raises(kind) as raised:
        work()
    assert SECRET not in "".join(traceback.format_exception(raised.value))
    assert "\n" not in str(raised.value)
    return str(raised.value)


def login(user, ca_file):
    return {"engine_username": user, "engine_password": PASSWORD, "engine_ca_file": ca_file}


def test_a_certificate_is_verified_unless_told_otherwise(secured, connect):
    url, ca_file = secured
    untrusting = connect(url, **login("reader", None))
    assert "ASKALIKE_ENGINE_CA_FILE" in failure_of(untrusting.describe)
    misnamed = connect(url.replace(HOST, "localhost"), **login("reader", ca_file))
    assert "mismatch" in failure_of(misnamed.describe)

    assert "Elasticsearch" in connect(url, **login("reader", ca_file)).describe()
    assert connect(url, **login("reader", None), engine_verify_tls=False).describe()


def test_the_documented_privileges_are_enough(secured, connect):
    url, ca_file = secured
    writer, reader = (connect(url, **login(user, ca_file)) for user in ("writer", "reader"))
    assert reader.read_item("manifest") is None
    writer.create_generation("g1", FIELDS, [], 0)
    writer.activate_generation("g1")
    add(writer, record_of("a"))

    assert found(reader, probe("about a")) == ["a"]
    assert writer.count() == reader.count()
    assert "does not permit indices:" in failure_of(
        lambda: reader.write_item("k", b"", replaces=None)
    )
    assert "does not permit" in failure_of(lambda: add(reader, record_of("b")))
    writer.destroy()


@pytest.mark.parametrize("password", [PASSWORD, quote(PASSWORD, safe="")])
def test_a_password_in_the_url_is_used_and_not_shown(secured, connect, password):
    url, ca_file = secured
    store = connect(url.replace("//", f"//reader:{password}@"), engine_ca_file=ca_file)
    assert SECRET not in store.describe()
    assert store.location == url


@pytest.mark.parametrize("key", ["aWQ6a2V5", "id:key\n"])
def test_an_api_key_is_sent_encoded_whichever_form_it_came_in(proxy, connect, key):
    """The bare Elasticsearch cannot issue keys, so only the header is checked."""
    connect(proxy.url, engine_api_key=key).generations()
    assert [request.headers["authorization"] for request in proxy.requests] == ["ApiKey aWQ6a2V5"]


def test_wrong_credentials_are_refused_and_not_repeated(secured, connect):
    url, ca_file = secured
    for wrong in ({}, {"engine_username": SECRET}, {"engine_api_key": SECRET}):
        store = connect(url, engine_ca_file=ca_file, **wrong)
        assert "did not accept the credentials" in failure_of(store.generations)


@pytest.mark.parametrize(
    "address",
    [
        "ftp://me:{secret}@{node}",
        "http://me:{secret}@",
        "http://me:{secret}",
        "http://{node}/?key={secret}",
        "http://{node},me:{secret}",
        "https://me:{secret}@{node}",
    ],
)
def test_an_unusable_address_is_not_repeated(connect, address):
    url = address.format(secret=SECRET, node=f"{HOST}:{free_port()}")
    assert failure_of(lambda: connect(url).describe(), AskalikeError)


def test_settings_that_cannot_work_are_refused_at_once(connect, tmp_path):
    url = f"https://{HOST}:{free_port()}"
    for settings, cause in [
        ({"engine_password": SECRET}, "USERNAME is not"),
        ({"engine_username": "me", "engine_api_key": SECRET}, "only one of"),
        ({"engine_api_key": f"{SECRET}\nmore"}, "holds a space"),
        ({"engine_ca_file": tmp_path / "absent.pem"}, "absent.pem does not exist"),
    ]:
        assert cause in failure_of(lambda: connect(url, **settings), InputError)  # noqa: B023


@pytest.fixture
def aws(monkeypatch, tmp_path):
    """No credentials, and nowhere to look for any but the environment."""
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG"):
        monkeypatch.setenv(name, str(tmp_path / "absent"))
    return monkeypatch


def is_signed(request, secret_key):
    """Signature Version 4, worked out from its specification and not by the signer's library."""
    pattern = r"AWS4-HMAC-SHA256 Credential=id/(\S+), SignedHeaders=(\S+), Signature=(\w+)"
    scope, names, signature = re.fullmatch(pattern, request.headers["authorization"]).groups()
    path, _, query = request.path.partition("?")
    canonical = [
        request.method,
        quote(path),
        "&".join(sorted(query.split("&"))),
        "".join(f"{name}:{request.headers[name]}\n" for name in names.split(";")),
        names,
        hashlib.sha256(request.body).hexdigest(),
    ]
    digest = hashlib.sha256("\n".join(canonical).encode()).hexdigest()
    key = f"AWS4{secret_key}".encode()
    signed = "\n".join(["AWS4-HMAC-SHA256", request.headers["x-amz-date"], scope, digest])
    for part in [*scope.split("/"), signed]:
        key = hmac.digest(key, part.encode(), "sha256")
    return key.hex() == signature and scope.endswith("/eu-west-1/es/aws4_request")


def test_every_request_is_signed_for_aws(aws, connect, proxy):
    def check(request, forward):
        if is_signed(request, "right"):
            return forward()
        return 403, {"message": f"The canonical string should have been {request.headers}"}

    proxy.rule = check
    aws.setenv("AWS_ACCESS_KEY_ID", "id")
    aws.setenv("AWS_SESSION_TOKEN", SECRET)
    aws.setenv("AWS_SECRET_ACCESS_KEY", "right")
    store = connect(proxy.url, engine_aws_region="eu-west-1")
    store.create_generation("g1", FIELDS, [], 0)
    add(store, record_of("退款"))
    assert (store.generations(), found(store, probe("about"))) == (["g1"], ["退款"])

    aws.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    assert "does not permit" in failure_of(
        connect(proxy.url, engine_aws_region="eu-west-1").describe
    )


def test_missing_aws_credentials_are_named(aws, connect):
    url = f"https://{HOST}:{free_port()}"
    message = failure_of(lambda: connect(url, engine_aws_region="eu-west-1"), NotReadyError)
    assert "no AWS credentials" in message
