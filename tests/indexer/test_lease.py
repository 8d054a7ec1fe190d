import socket
import time

import orjson
import pytest

from indexer.decisions import put_item
from indexer.lease import LEASES, leased
from indexer.stores.embedded import EmbeddedStore
from mappings.errors import BusyError

_NO_PROCESS = 2**22 + 1  # Above the highest id that Linux gives.


@pytest.fixture
def store(tmp_path):
    return EmbeddedStore(tmp_path, "faq")


def _leave_lease(store, **changes):
    with leased(store, "work"):
        held = orjson.loads(store.read_item(f"{LEASES}work").value)
    put_item(store, f"{LEASES}work", orjson.dumps(held | changes))


@pytest.mark.parametrize(
    "holder", [{"process": _NO_PROCESS}, {"until": time.time() - 1}], ids=["dead", "late"]
)
def test_an_abandoned_lease_is_taken(store, holder):
    _leave_lease(store, **holder)
    with leased(store, "work") as lease:
        lease.check()
    assert store.item_keys(LEASES) == []


def test_a_holder_in_another_container_of_this_name_is_not_taken_for_dead(store):
    _leave_lease(store, process=_NO_PROCESS, host=f"{socket.gethostname()} pid:[1]")
    with pytest.raises(BusyError, match="already running"), leased(store, "work"):
        pass


def test_a_holder_learns_that_its_lease_was_taken_and_leaves_it(store):
    with leased(store, "work") as lease:
        put_item(store, f"{LEASES}work", orjson.dumps({"owner": "another"}))
        with pytest.raises(BusyError, match="taken over"):
            lease.check()
    assert store.item_keys(LEASES)
