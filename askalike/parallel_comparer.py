"""Shares a long run of comparisons with other processes, since most of that work holds the GIL.

Run as a module, it is one of those helpers. A process pool would not do: it would run the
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

_PAIRS_ALONE = 10_000  # About as long as a helper takes to earn back its start.
_SMALLEST_SHARE = 4
_MOST_HELPERS = 2  # Each takes up to 1 GB, with its own copy of the models.


class ParallelComparer:
    """Gives what `stages.comparer` would. The share of a helper that dies is compared here."""

    def __init__(self, stages: Stages, settings: Settings) -> None:
        self._comparer = stages.comparer
        self._briefing = settings, Published(manifest=stages.manifest, version=stages.version)
        self._helpers: list[_Helper] = []
        self._compared = 0

    def scores(self, pairs: Sequence[Texts], vectors: Floats) -> list[Score]:
        if self._compared <= _PAIRS_ALONE < self._compared + len(pairs):
            with suppress(OSError):
                for _ in range(min(cores() - 1, _MOST_HELPERS)):
                    self._helpers.append(_Helper())
                    self._helpers[-1].send(self._briefing)
        self._compared += len(pairs)

        helpers = self._helpers[: max(len(pairs) // _SMALLEST_SHARE - 1, 0)]
        step = len(helpers) + 1
        own, *shares = ((pairs[start::step], vectors[start::step]) for start in range(step))
        for helper, share in zip(helpers, shares, strict=True):
            helper.send(share)
        results = [self._comparer.scores(*own)]
        for helper, share in zip(helpers, shares, strict=True):
            results.append(helper.receive() or self._comparer.scores(*share))
        return [results[place % step][place // step] for place in range(len(pairs))]

    def close(self) -> None:
        while self._helpers:
            self._helpers.pop().close()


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
