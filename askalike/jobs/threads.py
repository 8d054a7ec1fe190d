"""Runs jobs and the schedule inside the service, where there is no broker."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from askalike.jobs.backlog import PAUSE_SECONDS, Backlog, Turn
from askalike.jobs.settings import JobSettings

logger = logging.getLogger("askalike.jobs")

_THREADS = 2  # So that a long rebuild does not hold up an upload.
_STOP_SECONDS = 5.0


class Threads:
    def __init__(self, settings: JobSettings) -> None:
        self._settings = settings
        self._changed = threading.Condition()
        self._due: dict[str, float] = {}
        """When each collection with work is to have its next turn."""
        self._stopping = threading.Event()

    def wake(self, name: str, parts: int) -> None:
        self._plan(name, 0)

    @contextmanager
    def running(self, backlog: Backlog) -> Iterator[None]:
        """A part that is cut off at the end is taken up again by the next process."""
        targets = [self._keep_schedule, *[self._work] * _THREADS]
        threads = [threading.Thread(target=it, args=[backlog], daemon=True) for it in targets]
        for thread in threads:
            thread.start()
        try:
            yield
        finally:
            self._stopping.set()
            with self._changed:
                self._changed.notify_all()
            for thread in threads:
                thread.join(_STOP_SECONDS)

    def _plan(self, name: str, delay: float) -> None:
        with self._changed:
            moment = time.monotonic() + delay
            self._due[name] = min(moment, self._due.get(name, moment))
            self._changed.notify_all()

    def _next(self) -> str | None:
        with self._changed:
            while not self._stopping.is_set():
                name = min(self._due, key=self._due.__getitem__, default=None)
                delay = None if name is None else self._due[name] - time.monotonic()
                if name and delay is not None and delay <= 0:
                    del self._due[name]
                    return name
                self._changed.wait(delay)
        return None

    def _work(self, backlog: Backlog) -> None:
        while name := self._next():
            with _surviving():
                if (turn := backlog.take_turn(name)) is not Turn.IDLE:
                    self._plan(name, PAUSE_SECONDS if turn is Turn.WAITING else 0)

    def _keep_schedule(self, backlog: Backlog) -> None:
        while not self._stopping.is_set():
            with _surviving():
                backlog.tick(self._settings.schedule)
            self._stopping.wait(self._settings.tick)


@contextmanager
def _surviving() -> Iterator[None]:
    try:
        yield
    except Exception:
        logger.exception("Jobs met an unexpected error, and go on.")
