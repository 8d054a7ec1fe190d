import os
import socket

import httpx

from tests.servers.server import HOST
from tests.service.running import PATIENCE, served, until


def test_several_processes_count_together_and_end_with_their_parent(tmp_path):
    def is_closed():
        with socket.socket() as probe:
            return probe.connect_ex((HOST, httpx.URL(service.url).port)) != 0

    def is_counted():
        series = 'askalike_request_seconds_count{route="health",status="200"} 10.0'
        return series in httpx.get(f"{service.url}/metrics", timeout=PATIENCE).text

    os.environ["TMPDIR"] = str(tmp_path)  # A killed parent leaves its folder of metrics.
    with served("--workers", "2", store=tmp_path / "store") as service:
        for _ in range(10):
            httpx.get(f"{service.url}/health", timeout=PATIENCE)
        until(is_counted)
        service.process.kill()
        until(is_closed)
