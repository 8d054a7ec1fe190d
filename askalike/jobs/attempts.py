"""One attempt at one part of a job, by a worker that holds its lease."""

import logging
import time
from contextlib import suppress
from dataclasses import replace
from typing import Any

from askalike.collection import Collection
from askalike.jobs.journal import Journal, Order, Part
from askalike.jobs.kinds import KINDS, WRITING
from indexer.catalog import NoCollectionError
from mappings import errors
from mappings.progress import Progress

logger = logging.getLogger("askalike.jobs")

MOST_ATTEMPTS = 10  # Also for a part that kills its worker each time.

_LONGEST_PAUSE = 60
_PROGRESS_SECONDS = 1.0
_FINAL = (errors.InputError, errors.ConflictError, errors.FormatError)


def attempt_part(journal: Journal, collection: Collection, order: Order, part: Part) -> bool:
    """False if it is too soon to try again."""
    recorder = _Recorder(journal, part, shows_progress=not any(order.sizes))
    if recorder.attempt.not_before > time.time():
        return False
    if not recorder.attempt.has_ended:
        if (data := journal.input(part)) is None:
            return True
        with suppress(errors.ConflictError):  # Whoever took the part over records its end.
            _run(recorder, collection, order, data)
            logger.info("%s: %s is %s", collection.name, part.key, recorder.attempt.state)
    if recorder.attempt.has_ended:
        journal.close(part)
    return True


def _run(recorder: "_Recorder", collection: Collection, order: Order, data: bytes) -> None:
    count = recorder.attempt.count + 1
    if count > MOST_ATTEMPTS:
        cause = recorder.attempt.error or "its worker died, perhaps for lack of memory"
        return recorder.save(state="failed", error=f"tried {MOST_ATTEMPTS} times: {cause}")
    recorder.save(state="running", count=count, error=None, notes=())
    collection.progress = recorder
    try:
        result = KINDS[order.kind](collection, order, data)
    except Exception as error:
        if _is_final(error, order):
            return recorder.save(state="failed", error=_message(error))
        not_before = time.time() + min(2**count, _LONGEST_PAUSE)
        return recorder.save(state="queued", not_before=not_before, error=_message(error))
    return recorder.save(state="done", result=result)


def _is_final(error: Exception, order: Order) -> bool:
    if isinstance(error, errors.NotFoundError):
        return order.kind not in WRITING  # Which miss only what a rebuild has just replaced.
    return isinstance(error, _FINAL) and not isinstance(error, errors.BusyError)


def _message(error: Exception) -> str:
    if isinstance(error, NoCollectionError):
        return error.brief
    if isinstance(error, errors.AskalikeError):
        return str(error)
    logger.error("A job failed.", exc_info=error)
    return f"an unexpected {type(error).__name__}; the worker's log has the details"


class _Recorder(Progress):
    def __init__(self, journal: Journal, part: Part, *, shows_progress: bool) -> None:
        self._journal, self._part, self._shows_progress = journal, part, shows_progress
        self.attempt, self._version = journal.attempt(part)
        self._saved_at = 0.0

    def save(self, **changes: Any) -> None:
        self._saved_at = time.monotonic()
        attempt = replace(self.attempt, **changes)
        self._version = self._journal.record(self._part, attempt, replaces=self._version)
        self.attempt = attempt

    def begin(self, stage: str, total: int | None = None) -> None:
        self._show(stage=stage, done=0, total=total)

    def advance(self, steps: int) -> None:
        self._show(done=self.attempt.done + steps)

    def inform(self, message: str) -> None:
        self._show(notes=[*self.attempt.notes, message])

    def note(self, message: str) -> None:
        self.inform(message)

    def _show(self, **changes: Any) -> None:
        self.attempt = replace(self.attempt, **changes)
        if self._shows_progress and time.monotonic() > self._saved_at + _PROGRESS_SECONDS:
            self.save()
