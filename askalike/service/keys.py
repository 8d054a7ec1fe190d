"""Who may do what."""

import base64
import hashlib
import ipaddress
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from askalike.service.settings import Key
from mappings.errors import InputError


@dataclass(frozen=True, slots=True)
class Grant:
    may_write: bool
    collections: frozenset[str] | None = None
    """None for all."""

    def covers(self, name: str) -> bool:
        return self.collections is None or name in self.collections


class Keyring:
    """Holds digests, so the time of a look-up says nothing about a key."""

    def __init__(self, keys: Sequence[Key]) -> None:
        self._grants = {
            _digest(it.key.get_secret_value().encode()): Grant(it.access == "write", it.collections)
            for it in keys
        }
        if len(self._grants) < len(keys):
            raise InputError("one key is given twice; each grant needs a key of its own")
        self.is_empty = not keys

    def grant(self, authorization: bytes) -> Grant | None:
        """The key is a bearer token or, for engine clients, the password of any user."""
        if self.is_empty:
            return Grant(may_write=True)
        scheme, _, key = authorization.partition(b" ")
        if scheme.lower() == b"basic":
            with suppress(ValueError):
                key = base64.b64decode(key).partition(b":")[2]
        return self._grants.get(_digest(key.strip()))


def is_loopback(host: str) -> bool:
    """Only there may the service run without a key."""
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def _digest(key: bytes) -> bytes:
    return hashlib.sha256(key).digest()
