"""Accepts jobs, hands their parts to whoever asks, and adds those that the schedule has due."""

import logging
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, nullcontext, suppress
from dataclasses import asdict
from enum import Enum, auto
from functools import lru_cache
from typing import Any

import orjson

from askalike.collection import Collection
from askalike.jobs.attempts import attempt_part
from askalike.jobs.journal import Job, Journal, Order, Part, kind_of
from askalike.jobs.kinds import WRITING, summary_of
from askalike.settings import Settings
from indexer.attaching.attachments import read_attachments
from indexer.importing import IndexReport
from indexer.lease import leased
from indexer.readers import rows_of
from indexer.staging import Staging
from indexer.stores import open_store
from mappings.batches import batched
from mappings.errors import AskalikeError, BusyError, InputError, StoreError

logger = logging.getLogger("askalike.jobs")

PENDING_PARTS = 1_000
PAUSE_SECONDS = 3.0
"""Between two looks at parts that others hold, or that wait to be tried again."""

_PART_PHRASINGS = 500  # A second or two of work: little is lost with a worker.
_PART_BYTES = 5_000_000
_OPEN_JOURNALS, _OPEN_COLLECTIONS = 256, 4


class BacklogFullError(AskalikeError):
    """The collection has as much unfinished work as it may."""


class Turn(Enum):
    WORKED = auto()
    WAITING = auto()
    IDLE = auto()


class Backlog:
    """Of all collections in a store.

    `wake` is told a collection and how many parts it has to offer, and must lead to calls of
    `take_turn`. It may be late, lost or repeated: the journal alone says what is to be done.
    """

    def __init__(self, settings: Settings, wake: Callable[[str, int], None]) -> None:
        self._settings, self._wake = settings, wake
        self.journal = lru_cache(_OPEN_JOURNALS)(self._open_journal)
        self._kept_open = lru_cache(_OPEN_COLLECTIONS)(lambda name, _thread: self._open(name))

    def submit(self, name: str, kind: str, data: bytes = b"", /, **arguments: Any) -> Job:
        """Start a job of one of the `kinds.KINDS`, unless the same one is last in line for it."""
        journal, order = self.journal(name), Order(kind, arguments)
        pending = _with_room(journal)
        last = next((it for it in reversed(pending) if kind_of(it.job_id) == kind), None)
        if last and not data and (earlier := journal.order(last.job_id)):
            job = journal.job(last.job_id)
            if job.state == "queued" and earlier.arguments == arguments:
                return job
        return self._accept(name, order, [data])

    def submit_entries(self, name: str, entries: Sequence[Mapping[str, Any]]) -> Job:
        """Start adding entries. Those that are invalid are set aside now, and reported."""
        accepted = time.time_ns()
        _with_room(self.journal(name))
        with closing(Staging(rows_of(entries))) as staging:
            if not staging.staged:
                raise InputError(str(next(iter(staging.skipped), "there are no entries")))
            parts = list(_parts(staging))
            found = IndexReport(repeats=staging.repeats, skipped=staging.skipped)
        order = Order("add", {}, [len(it) for it in parts], summary_of(found), accepted)
        return self._accept(name, order, [b"[%b]" % b",".join(it) for it in parts])

    def take_turn(self, name: str) -> Turn:
        """Work on the oldest part that is free."""
        try:
            journal, passed = self.journal(name), set()
            for part in journal.pending():
                lane = _lane(part)
                if lane not in passed and (order := journal.order(part.job_id)):
                    if self._attempt(name, order, part):
                        return Turn.WORKED
                    passed.add(lane)
        except AskalikeError as error:
            logger.warning("%s: jobs have to wait: %s", name, error)
            return Turn.WAITING
        return Turn.WAITING if passed else Turn.IDLE

    def tick(self, schedule: Mapping[str, float]) -> None:
        """Submit what is due, and wake workers for whatever is unfinished. Safe to repeat."""
        try:
            names = self.journal(self._settings.collection).store.collections()
        except StoreError as error:
            return logger.warning("The schedule has to wait: %s", error)
        for name in names:
            try:
                self._tick(name, schedule)
            except AskalikeError as error:
                logger.warning("%s: the schedule has to wait: %s", name, error)
        return None

    def _tick(self, name: str, schedule: Mapping[str, float]) -> None:
        journal = self.journal(name)
        if pending := journal.pending():
            self._wake(name, len(pending))
        journal.forget_old_jobs()
        for kind in _applicable(journal, schedule):
            if journal.claim_turn(kind, schedule[kind]):
                self.submit(name, kind)

    def _accept(self, name: str, order: Order, inputs: Sequence[bytes]) -> Job:
        job = self.journal(name).accept(order, inputs)
        self._wake(name, len(inputs))
        return job

    def _attempt(self, name: str, order: Order, part: Part) -> bool:
        journal, worked = self.journal(name), False
        with (
            suppress(BusyError),
            leased(journal.store, f"job {_lane(part)}"),
            self._collection_for(name, order) as collection,
        ):
            worked = attempt_part(journal, collection, order, part)
        if worked and order.kind == "add" and not has_entries_waiting(journal):
            self.submit(name, "maintain")
        return worked

    def _collection_for(self, name: str, order: Order) -> AbstractContextManager[Collection]:
        """A bulk's parts are too short to load models and look up every word for each."""
        if order.kind == "add":
            return nullcontext(self._kept_open(name, threading.get_ident()))
        return self._open(name)

    def _open(self, name: str) -> Collection:
        return Collection(name, settings=self._settings)

    def _open_journal(self, name: str) -> Journal:
        return Journal(open_store(self._settings.connection, name))


def has_entries_waiting(journal: Journal) -> bool:
    job_ids = {it.job_id for it in journal.pending() if kind_of(it.job_id) in WRITING}
    return any(map(journal.order, job_ids))


def _lane(part: Part) -> str:
    """A lane's parts run one at a time, in order. Entries need no order: they carry their time."""
    kind = kind_of(part.job_id)
    return part.key if kind == "add" else kind


def _with_room(journal: Journal) -> list[Part]:
    if len(pending := journal.pending()) >= PENDING_PARTS:
        raise BacklogFullError("the collection has too many unfinished jobs; is a worker running?")
    return pending


def _parts(staging: Staging) -> Iterator[list[bytes]]:
    def weight(entry: tuple[int, bytes]) -> int:
        return entry[0] + len(entry[1]) * _PART_PHRASINGS // _PART_BYTES

    entries = zip(
        staging.entries(staging.staged, lambda _: ""), (it.id for it in staging.staged), strict=True
    )
    encoded = ((len(it.questions), orjson.dumps(asdict(it) | {"id": id})) for it, id in entries)
    return ([data for _, data in it] for it in batched(encoded, _PART_PHRASINGS, weight))


def _applicable(journal: Journal, kinds: Iterable[str]) -> list[str]:
    exists = journal.has_collection()
    is_attached = bool(read_attachments(journal.store))
    return [it for it in kinds if (is_attached if it == "sync" else exists)]
