"""Jobs as items in their collection's store, so that they are as durable as its entries.

A job has an order, at `job/ID`, and parts. Each part has its input at `pending/ID/N` until it
ends, and its attempt at `job/ID/N` once it has begun.
"""

import re
import secrets
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Literal

import orjson

from mappings.errors import ConflictError, NotFoundError
from mappings.store import MANIFEST_KEY, Store

State = Literal["queued", "running", "done", "failed"]

_JOBS, _PENDING, _SCHEDULE = "job/", "pending/", "schedule/"
_ID = re.compile(r"[0-9a-f]{20}-[a-z]+")
_KEPT_OF_A_KIND = 50
_ABANDONED_SECONDS = 3_600  # Inputs that are still without an order were never acknowledged.


@dataclass(frozen=True, slots=True)
class Job:
    id: str
    kind: str
    state: State
    accepted: datetime
    stage: str
    done: int
    total: int | None
    """The steps of the current stage, where they are known."""
    result: Mapping[str, Any]
    error: str | None
    """Why it failed, or why it waits to be tried again."""
    notes: Sequence[str]


@dataclass(frozen=True, slots=True)
class Order:
    kind: str
    arguments: Mapping[str, Any] = field(default_factory=dict)
    sizes: Sequence[int] = (0,)
    """The entries in each part; 0 for a job that measures its own progress."""
    result: Mapping[str, Any] = field(default_factory=dict)
    """What was found on acceptance. The parts' results are added to it."""
    accepted: int = field(default_factory=time.time_ns)


@dataclass(frozen=True, slots=True)
class Part:
    job_id: str
    number: str

    @property
    def key(self) -> str:
        return f"{self.job_id}/{self.number}"


@dataclass(frozen=True, slots=True)
class Attempt:
    state: State = "queued"
    count: int = 0
    not_before: float = 0.0
    stage: str = ""
    done: int = 0
    total: int | None = None
    result: Mapping[str, Any] = field(default_factory=dict)
    error: str | None = None
    notes: Sequence[str] = ()

    @property
    def has_ended(self) -> bool:
        return self.state in ("done", "failed")


class Journal:
    def __init__(self, store: Store) -> None:
        self.store = store

    def has_collection(self) -> bool:
        """False while the job that makes it waits, or if that job failed."""
        return self.store.read_item(MANIFEST_KEY) is not None

    def accept(self, order: Order, inputs: Sequence[bytes]) -> Job:
        """The order is written last: a job exists whole or not at all."""
        job_id = f"{order.accepted:016x}{secrets.token_hex(2)}-{order.kind}"
        for number, data in enumerate(inputs):
            self.store.write_item(f"{_PENDING}{job_id}/{number:04}", data, replaces=None)
        self.store.write_item(_JOBS + job_id, orjson.dumps(order), replaces=None)
        return _summary(job_id, order, {})

    def job(self, job_id: str) -> Job:
        items = list(self.store.scan_items(_JOBS + job_id)) if _ID.fullmatch(job_id) else []
        if not items or items[0].key != _JOBS + job_id:
            raise NotFoundError(f"there is no job {job_id!r}")
        attempts = {int(it.key[-4:]): Attempt(**orjson.loads(it.value)) for it in items[1:]}
        return _summary(job_id, Order(**orjson.loads(items[0].value)), attempts)

    def job_ids(self) -> list[str]:
        """Newest first."""
        keys = (key.removeprefix(_JOBS) for key in reversed(self.store.item_keys(_JOBS)))
        return [key for key in keys if "/" not in key]

    def pending(self) -> list[Part]:
        """Oldest first."""
        return [Part(*key.split("/")[1:]) for key in self.store.item_keys(_PENDING)]

    def order(self, job_id: str) -> Order | None:
        item = self.store.read_item(_JOBS + job_id)
        return Order(**orjson.loads(item.value)) if item else None

    def input(self, part: Part) -> bytes | None:
        item = self.store.read_item(_PENDING + part.key)
        return item.value if item else None

    def attempt(self, part: Part) -> tuple[Attempt, str | None]:
        """With its version."""
        item = self.store.read_item(_JOBS + part.key)
        return (Attempt(**orjson.loads(item.value)), item.version) if item else (Attempt(), None)

    def record(self, part: Part, attempt: Attempt, *, replaces: str | None) -> str:
        """Raises `ConflictError` if another worker has taken the part, or its job is gone."""
        return self.store.write_item(_JOBS + part.key, orjson.dumps(attempt), replaces=replaces)

    def close(self, part: Part) -> None:
        self.store.delete_item(_PENDING + part.key)

    def claim_turn(self, kind: str, every: float) -> bool:
        """True for one caller in each period, however many ask. The first call starts the clock."""
        item, now = self.store.read_item(_SCHEDULE + kind), time.time()
        if not item or now - orjson.loads(item.value) >= every:
            with suppress(ConflictError):
                version = item.version if item else None
                self.store.write_item(_SCHEDULE + kind, orjson.dumps(now), replaces=version)
                return item is not None
        return False

    def forget_old_jobs(self) -> None:
        pending, job_ids = self.pending(), self.job_ids()
        for part in pending:
            age = time.time() - int(part.job_id[:16], 16) / 1e9
            if part.job_id not in job_ids and age > _ABANDONED_SECONDS:
                self.close(part)
        unfinished, seen = {part.job_id for part in pending}, Counter[str]()
        for job_id in job_ids:
            seen[kind_of(job_id)] += 1
            if seen[kind_of(job_id)] > _KEPT_OF_A_KIND and job_id not in unfinished:
                for key in reversed(self.store.item_keys(_JOBS + job_id)):
                    self.store.delete_item(key)


def kind_of(job_id: str) -> str:
    return job_id.partition("-")[2]


def _summary(job_id: str, order: Order, attempts: Mapping[int, Attempt]) -> Job:
    ended = [number for number, it in attempts.items() if it.has_ended]
    errors = [it.error for it in attempts.values() if it.error]
    state: State = "running" if attempts else "queued"
    if len(ended) == len(order.sizes):
        state = "failed" if errors else "done"
    result = dict(order.result)
    for attempt in attempts.values():
        result |= {
            name: result[name] + value if name in result else value
            for name, value in attempt.result.items()
        }
    shown = attempts.get(0, Attempt())
    if any(order.sizes):
        stored = sum(order.sizes[number] for number in ended if not attempts[number].error)
        shown = Attempt(stage="Indexing", done=stored, total=sum(order.sizes))
    return Job(
        id=job_id,
        kind=order.kind,
        state=state,
        accepted=datetime.fromtimestamp(order.accepted / 1e9, UTC),
        stage=shown.stage,
        done=shown.done,
        total=shown.total,
        result=result,
        error=errors[0] if errors else None,
        notes=list(dict.fromkeys(note for it in attempts.values() for note in it.notes)),
    )
