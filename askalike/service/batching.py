"""Runs concurrent searches together, off the event loop. A search never waits for company."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from askalike.collection import Collection
from askalike.features.searching import checked_question
from askalike.results import SearchResult
from askalike.service import metrics

# More threads only contend for the interpreter; fewer leave it idle while an engine answers.
_THREADS = 3
_BATCH_QUERIES = 16


@dataclass(slots=True)
class _Batch:
    collection: Collection
    options: dict[str, Any]
    key: str
    queries: list[str] = field(default_factory=list)
    replies: list[asyncio.Future[SearchResult]] = field(default_factory=list)


class Batcher:
    """Searches that arrive while every thread is busy share a batch if their options are equal."""

    def __init__(self) -> None:
        self._pool = ThreadPoolExecutor(_THREADS, "search")
        self._free = _THREADS
        self._waiting: list[_Batch] = []

    async def search(self, collection: Collection, query: str, **options: Any) -> SearchResult:
        query = checked_question(query)  # Now, so that it cannot fail the others.
        key = f"{collection.name} {options}"  # As text, since 1 and True are different filters.
        batch = next((it for it in reversed(self._waiting) if it.key == key), None)
        if not batch or len(batch.queries) == _BATCH_QUERIES:
            self._waiting.append(batch := _Batch(collection, options, key))
        batch.queries.append(query)
        reply: asyncio.Future[SearchResult] = asyncio.Future()
        batch.replies.append(reply)
        self._start()
        return await reply

    def close(self) -> None:
        self._pool.shutdown()

    def _start(self) -> None:
        if self._free and self._waiting:
            self._free -= 1
            batch = self._waiting.pop(0)
            running = asyncio.get_running_loop().run_in_executor(self._pool, _run, batch)
            running.add_done_callback(partial(self._finish, batch))

    def _finish(self, batch: _Batch, outcome: asyncio.Future[list[SearchResult]]) -> None:
        self._free += 1
        self._start()
        error = outcome.exception()
        for place, reply in enumerate(batch.replies):
            if reply.cancelled():
                continue
            if error:
                reply.set_exception(error)
            else:
                reply.set_result(outcome.result()[place])


def _run(batch: _Batch) -> list[SearchResult]:
    results = list(batch.collection.search_many(batch.queries, **batch.options))
    metrics.BATCHES.observe(len(results))
    metrics.count_verdicts(results)
    return results
