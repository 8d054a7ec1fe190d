"""What an engine's errors mean, and how long to keep trying."""

import random
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

from mappings.errors import StoreError

_PASSING_STATUSES = {429, 502, 503, 504}
# Errors inside a reply often have no status, or 500 when a node has merely left.
_PASSING_TYPES = {
    "already_closed_exception",
    "circuit_breaking_exception",
    "connect_transport_exception",
    "es_rejected_execution_exception",
    "illegal_index_shard_state_exception",
    "no_shard_available_action_exception",
    "node_closed_exception",
    "node_disconnected_exception",
    "node_not_connected_exception",
    "rejected_execution_exception",
    "search_context_missing_exception",
    "shard_not_found_exception",
    "task_cancelled_exception",
    "unavailable_shards_exception",
}
_FIRST_PAUSE, _LONGEST_PAUSE = 0.05, 5.0
_LONGEST_REASON = 300


@dataclass(frozen=True, slots=True)
class Fault:
    """Why a request failed, or one item or shard of it."""

    status: int
    types: frozenset[str]
    """The error's type, and those of its causes."""
    reason: str

    @classmethod
    def of(cls, error: object, status: int = 0) -> Self:
        """From the `error` of a reply."""
        causes = list(_causes(error))
        reasons = [cause["reason"] for cause in causes if isinstance(cause.get("reason"), str)]
        reason = ": ".join(dict.fromkeys(reasons[:1] + reasons[-1:])) or f"HTTP status {status}"
        types = frozenset(str(cause["type"]) for cause in causes)
        return cls(status, types, " ".join(reason.split())[:_LONGEST_REASON])

    @property
    def is_passing(self) -> bool:
        return self.status in _PASSING_STATUSES or not self.types.isdisjoint(_PASSING_TYPES)

    @property
    def is_missing_index(self) -> bool:
        return "index_not_found_exception" in self.types

    @property
    def is_conflict(self) -> bool:
        return "version_conflict_engine_exception" in self.types


_INCOMPLETE = Fault(503, frozenset(), "not every shard answered")


class RefusedError(StoreError):
    """The engine will not do this, however often it is asked."""

    def __init__(self, message: str, fault: Fault) -> None:
        super().__init__(message)
        self.fault = fault


class MissingIndexError(RefusedError):
    """The index or alias does not exist."""


class Backoff:
    """Pauses that double, with jitter so that writers do not return together."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._deadline: float | None = None
        self._pause = _FIRST_PAUSE

    def wait(self) -> bool:
        """Pause, or return False once the time since the first call is spent."""
        self._deadline = self._deadline or time.monotonic() + self._seconds
        if (left := self._deadline - time.monotonic()) <= 0:
            return False
        time.sleep(min(left, self._pause * random.uniform(0.5, 1)))
        self._pause = min(2 * self._pause, _LONGEST_PAUSE)
        return True


def fault_in(reply: dict[str, Any]) -> Fault | None:
    """What went wrong in one item of a reply, or on some shard behind a status of 200."""
    if "type" in reply.get("error", ()):  # A reply that is keyed by index may name one "error".
        return Fault.of(reply["error"], reply.get("status", 0))
    shards = reply.get("_shards", {})
    if shards.get("failures"):
        return Fault.of(shards["failures"], 500)
    if "hits" in reply and (
        reply.get("timed_out") or shards.get("successful") != shards.get("total")
    ):
        return _INCOMPLETE
    return None


def _causes(error: object) -> Iterator[dict[str, Any]]:
    if isinstance(error, dict):
        if "type" in error:
            yield error
        error = list(error.values())
    if isinstance(error, list):
        for child in error:
            yield from _causes(child)
