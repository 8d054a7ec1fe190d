"""A cluster of two nodes that loses one."""

import contextlib
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import urllib3

from tests.indexer.stores.samples import FIELDS, add, found, match_of, probe, record_of
from tests.servers import ENGINES
from tests.servers.server import HOST


@pytest.fixture
def nodes():
    """The first manages the cluster: of two that could, neither has a majority alone."""
    settings = {"discovery.type": None, "cluster.initial_cluster_manager_nodes": ["manager"]}
    manager = ENGINES["opensearch"](settings=settings | {"node.name": "manager"})
    seeds = {"discovery.seed_hosts": [f"{HOST}:{manager.transport_port}"]}
    data = ENGINES["opensearch"](settings=settings | seeds | {"node.roles": ["data"]})
    with contextlib.ExitStack() as stack:
        for node in (manager, data):
            stack.callback(node.remove)
            node.start(wait=False)
        for node in (manager, data):
            node.wait_until_ready()
        yield manager, data


@pytest.mark.all_engines
def test_killing_a_node_during_writes_loses_no_acknowledged_entry(nodes, connect):
    manager, data = nodes
    store = connect(f"{manager.url},{data.url}", shards=4, replicas=1)
    store.create_generation("g1", FIELDS, [], 0)
    health = f"{manager.url}/_cluster/health?wait_for_status=green&wait_for_nodes=2&timeout=120s"
    assert urllib3.request("GET", health, timeout=130).status == 200
    shards = urllib3.request("GET", f"{manager.url}/_cat/shards?format=json", timeout=60).json()
    assert any(shard["prirep"] == "p" and shard["node"] != "manager" for shard in shards)
    under_way, killed = threading.Event(), threading.Event()

    def write(writer):
        acknowledged, batches_left = [], 5
        while batches_left:
            ids = [f"{writer}-{len(acknowledged) + number}" for number in range(20)]
            records = [record_of(id, f"one {id}", f"two {id}") for id in ids]
            add(store, *records)
            acknowledged += records
            assert found(store, probe("one"))
            batches_left -= killed.is_set()
            if len(acknowledged) >= 60:
                under_way.set()
        return acknowledged

    with ThreadPoolExecutor(3) as threads:
        writers = [threads.submit(write, writer) for writer in "abc"]
        under_way.wait(120)
        data.kill()
        killed.set()
    records = sorted((each for writer in writers for each in writer.result()), key=lambda r: r.id)

    assert list(store.scan_records()) == records
    assert len(store.resolve("g1", [match_of(record) for record in records])) == len(records)
