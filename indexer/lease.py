"""Lets one process at a time do a piece of long work on a collection."""

import contextlib
import os
import secrets
import socket
import threading
import time
from collections.abc import Iterator
from pathlib import Path

import orjson

from mappings.errors import BusyError, ConflictError, StoreError
from mappings.store import Item, Store

LEASES = "lease/"

_SECONDS = 60.0  # Long enough to outlast clocks that disagree and a store that restarts.


class Lease:
    def __init__(self, store: Store, work: str) -> None:
        self._store, self._work, self._key = store, work, LEASES + work
        self._owner = secrets.token_hex(8)
        self._lost = False

    def check(self) -> None:
        """Call before a step that two holders must not both take."""
        if self._lost or not self._is_own(self._store.read_item(self._key)):
            raise BusyError(f"another process has taken over the {self._work}")

    def take(self) -> None:
        item = self._store.read_item(self._key)
        if not item or self._is_own(item) or _is_abandoned(item):
            holder = {"owner": self._owner, "host": _host(), "process": os.getpid()}
            value = orjson.dumps(holder | {"until": time.time() + _SECONDS})
            with contextlib.suppress(ConflictError):
                self._store.write_item(self._key, value, replaces=item.version if item else None)
                return
        raise BusyError(f"the {self._work} is already running in another process; try later")

    def renew_until(self, done: threading.Event) -> None:
        while not done.wait(_SECONDS / 6):
            try:
                self.check()
                self.take()
            except BusyError:
                self._lost = True
                return
            except StoreError:
                continue

    def release(self) -> None:
        with contextlib.suppress(StoreError):  # It runs out by itself.
            if (item := self._store.read_item(self._key)) and self._is_own(item):
                self._store.delete_item(self._key, version=item.version)

    def _is_own(self, item: Item | None) -> bool:
        return item is not None and orjson.loads(item.value)["owner"] == self._owner


@contextlib.contextmanager
def leased(store: Store, work: str) -> Iterator[Lease]:
    """Raises `BusyError` if a living process holds the lease."""
    lease, done = Lease(store, work), threading.Event()
    lease.take()
    renewer = threading.Thread(target=lease.renew_until, args=[done], daemon=True)
    renewer.start()
    try:
        yield lease
    finally:
        done.set()
        renewer.join()
        lease.release()


def _host() -> str:
    """Containers can share a name without seeing each other's processes."""
    with contextlib.suppress(OSError):
        return f"{socket.gethostname()} {Path('/proc/self/ns/pid').readlink()}"
    return socket.gethostname()


def _is_abandoned(item: Item) -> bool:
    holder = orjson.loads(item.value)
    if holder["until"] < time.time():
        return True
    if holder["host"] != _host():
        return False

    import psutil

    try:  # A holder that was killed on this host need not be waited for.
        return bool(psutil.Process(holder["process"]).status() == psutil.STATUS_ZOMBIE)
    except psutil.NoSuchProcess:
        return True
