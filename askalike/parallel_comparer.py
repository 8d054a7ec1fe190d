"""Shares a long run of comparisons with a second process, since most of that work holds the GIL.

Run as a module, it is that helper. A process pool would not do: it would run the
caller's script again, and a Celery worker may not start one.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout, suppress
from typing import IO, cast

from askalike.settings import Settings
from askalike.stages import Stages
from indexer.catalog import Catalog, Published
from indexer.stores import open_store
from ingest_plugins.runtime import cores
from mappings.fields import Floats
from rescorer.comparer import Score
from rescorer.evidence import Texts

_PAIRS_ALONE = 10_000  # About as long as the helper takes to earn back its start.
_FEWEST_SHARED = 8


class ParallelComparer:
    """Gives what `stages.comparer` would. If the helper dies, its half is compared here.

    A second helper would take half a million questions past 4 GB: each holds the models.
    """

    def __init__(self, stages: Stages, settings: Settings) -> None:
        self._comparer = stages.comparer
        self._briefing = settings, Published(stages.manifest, stages.version)
        self._helper: _Helper | None = None
        self._compared = 0

    def scores(self, pairs: Sequence[Texts], vectors: Floats) -> list[Score]:
        if self._compared <= _PAIRS_ALONE < self._compared + len(pairs) and cores() > 1:
            with suppress(OSError):
                self._helper = _Helper()
                self._helper.send(self._briefing)
        self._compared += len(pairs)
        if not self._helper or len(pairs) < _FEWEST_SHARED:
            return self._comparer.scores(pairs, vectors)

        own, other = ((pairs[start::2], vectors[start::2]) for start in (0, 1))
        self._helper.send(other)
        halves = (
            self._comparer.scores(*own),
            self._helper.receive() or self._comparer.scores(*other),
        )
        return [halves[place % 2][place // 2] for place in range(len(pairs))]

    def close(self) -> None:
        if self._helper:
            self._helper.close()


class _Helper:
    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )

    def send(self, message: object) -> None:
        with suppress(OSError):
            _write(message, cast(IO[bytes], self._process.stdin))

    def receive(self) -> list[Score] | None:
        with suppress(EOFError, pickle.UnpicklingError):
            return list(pickle.load(cast(IO[bytes], self._process.stdout)))
        return None

    def close(self) -> None:
        with suppress(OSError), self._process:
            self._process.kill()


def _write(message: object, pipe: IO[bytes]) -> None:
    pickle.dump(message, pipe)
    pipe.flush()


def _help(requests: IO[bytes], replies: IO[bytes]) -> None:
    """Until the pipes close, as they do however the caller ends."""
    settings, published = pickle.load(requests)
    store = open_store(settings.connection, settings.collection)
    comparer = Stages(Catalog(settings.collection, store, settings.resources), published).comparer
    while True:
        _write(comparer.scores(*pickle.load(requests)), replies)


if __name__ == "__main__":
    pipes = sys.stdin.buffer, sys.stdout.buffer
    with redirect_stdout(sys.stderr):  # So that nothing printed gets among the replies.
        _help(*pipes)
