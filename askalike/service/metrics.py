"""Prometheus metrics. No label holds anything that a caller chose."""

import os
from collections.abc import Iterable
from functools import cache

from prometheus_client import REGISTRY, CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector

from askalike.results import SearchResult

_SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)

_requests = Histogram(
    "askalike_request_seconds",
    "Requests, by route and status.",
    ["route", "status"],
    buckets=_SECONDS,
)
_verdicts = Counter("askalike_verdicts", "Searches, by verdict.", ["verdict"])
BATCHES = Histogram(
    "askalike_search_batch_size",
    "Concurrent searches that were run as one.",
    buckets=(1, 2, 4, 8, 16),
)

_series = cache(_requests.labels)


def count_request(route: str, status: int, seconds: float) -> None:
    _series(route, status).observe(seconds)


def count_verdicts(results: Iterable[SearchResult]) -> None:
    for result in results:
        _verdicts.labels(result.verdict).inc()


def exposition() -> bytes:
    """Of all the service's processes."""
    if "PROMETHEUS_MULTIPROC_DIR" not in os.environ:
        return generate_latest(REGISTRY)
    registry = CollectorRegistry()
    MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    return generate_latest(registry)
