"""An engine's addresses and credentials. No message here repeats what the user typed."""

import base64
import re
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote, urlsplit

from opensearchpy import Urllib3AWSV4SignerAuth

from mappings.connection import Connection
from mappings.errors import InputError, NotReadyError

_NEXT_URL = re.compile(r",\s*(?=https?://)", re.IGNORECASE)
# Credentials run to the last "@", so a password may hold any character without escaping.
_URL = re.compile(r"(?P<scheme>https?)://(?:(?P<credentials>.*)@)?(?P<rest>[^\s,?#]+)", re.I)
_API_KEY = re.compile(r"[!-~]+")
_DEFAULT_PORTS = {"http": 80, "https": 443}


@dataclass(frozen=True, slots=True)
class Node:
    url: str
    """Without credentials."""
    options: dict[str, Any]
    """For opensearch-py's connection."""
    credentials: str | None = field(repr=False)
    """`user:password`, if the URL had them."""


def nodes_of(connection: Connection) -> list[Node]:
    return [_node(url) for url in _NEXT_URL.split(connection.store.strip(", \n"))]


def authentication(connection: Connection, nodes: list[Node]) -> dict[str, Any]:
    """The options that make opensearch-py prove who it is."""
    basic = next((node.credentials for node in nodes if node.credentials), None)
    if connection.engine_username:
        basic = connection.engine_username
    if basic and ":" not in basic:
        basic = f"{basic}:{connection.engine_password or ''}"
    if connection.engine_password and not basic:
        raise InputError("ASKALIKE_ENGINE_PASSWORD is set, but ASKALIKE_ENGINE_USERNAME is not")
    if sum(map(bool, (basic, connection.engine_api_key, connection.engine_aws_region))) > 1:
        raise InputError("give the engine only one of a user name, an API key and an AWS region")

    if basic:
        return {"headers": {"authorization": f"Basic {_encoded(basic)}"}}
    if connection.engine_api_key:
        key = connection.engine_api_key.strip()
        if not _API_KEY.fullmatch(key):
            raise InputError("ASKALIKE_ENGINE_API_KEY holds a space or a character no key has")
        return {"headers": {"authorization": f"ApiKey {_encoded(key) if ':' in key else key}"}}
    if connection.engine_aws_region:
        return {"http_auth": _signer(connection.engine_aws_region, connection.engine_aws_service)}
    return {}


def trust(connection: Connection) -> dict[str, Any]:
    """The options that say which certificates to accept."""
    if not connection.engine_verify_tls:
        return {"verify_certs": False, "ssl_show_warn": False}
    if connection.engine_ca_file is None:
        return {}
    ca_file = connection.engine_ca_file.expanduser()
    if not ca_file.is_file():
        raise InputError(f"the CA file {ca_file} does not exist")
    return {"ca_certs": str(ca_file)}


def _node(url: str) -> Node:
    malformed = InputError(
        "the store's address must be like https://host:9200, or several such with commas between"
    )
    if not (parts := _URL.fullmatch(url.strip())):
        raise malformed
    scheme = parts["scheme"].lower()
    try:
        address = urlsplit(f"{scheme}://{parts['rest'].rstrip('/')}")
        port = address.port or _DEFAULT_PORTS[scheme]
    except ValueError:
        raise malformed from None
    if not address.hostname:
        raise malformed
    options = {
        "host": address.hostname,
        "port": port,
        "use_ssl": scheme == "https",
        "url_prefix": address.path,
    }
    return Node(address.geturl(), options, parts["credentials"] and unquote(parts["credentials"]))


def _encoded(secret: str) -> str:
    return base64.b64encode(secret.encode()).decode()


def _signer(region: str, service: str) -> Urllib3AWSV4SignerAuth:
    try:
        import boto3
        from botocore.exceptions import BotoCoreError
    except ImportError:
        raise NotReadyError("signing for AWS needs boto3: install askalike's `aws` extra") from None
    try:
        credentials = boto3.Session().get_credentials()
    except BotoCoreError as error:
        raise NotReadyError(f"AWS credentials cannot be read: {type(error).__name__}") from None
    if credentials is None:
        raise NotReadyError("no AWS credentials were found in the environment, a profile or a role")
    return Urllib3AWSV4SignerAuth(credentials, region, service)
