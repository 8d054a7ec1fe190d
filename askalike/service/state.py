"""What one process of the service holds."""

import asyncio
import logging
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import AbstractContextManager, asynccontextmanager, nullcontext, suppress
from functools import cached_property
from typing import Any

from cachetools import LRUCache
from starlette.concurrency import run_in_threadpool

from askalike.collection import Collection
from askalike.jobs.backlog import Backlog
from askalike.jobs.threads import Threads
from askalike.service import limits
from askalike.service.batching import Batcher
from askalike.service.keys import Keyring
from askalike.service.replies import Reply, accepted
from askalike.service.settings import ServiceSettings
from askalike.settings import Settings
from indexer.catalog import NoCollectionError
from mappings.errors import AskalikeError
from mappings.progress import Progress
from rescorer.standalone import Standalone

logger = logging.getLogger("askalike.service")

_OPEN_COLLECTIONS = 256
_SUBSTANTIAL_SHARE = 0.01  # Even to learn that no refit is due reads every record.


class Service:
    """Its collections share their encoders, which are loaded once in a process."""

    def __init__(self, settings: Settings, own: ServiceSettings) -> None:
        self.settings, self.own = settings, own
        self.keyring = Keyring(own.all_keys)
        self.batcher = Batcher()
        self.uploads = asyncio.Semaphore(limits.UPLOADS)
        self.default = Collection(settings=settings)
        self._open: LRUCache[str, Collection] = LRUCache(_OPEN_COLLECTIONS)
        self._writes: Counter[str] = Counter()
        self._refits: dict[str, asyncio.Task[None]] = {}
        self._jobs: AbstractContextManager[None] = nullcontext()
        if own.broker:
            from askalike.jobs.celery_app import Workers

            self.backlog = Workers(settings, own).backlog
        else:
            threads = Threads(own)
            self.backlog = Backlog(settings, threads.wake)
            self._jobs = threads.running(self.backlog)

    @cached_property
    def standalone(self) -> Standalone:
        return Standalone.shipped(self.settings.resources, self.settings.encoder, Progress())

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        with self._jobs:
            yield
            for task in self._refits.values():
                task.cancel()
        self.batcher.close()

    async def collection(self, name: str, *, must_exist: bool = True) -> Collection:
        """Only those that exist are kept open, so that wrong names cannot push them out."""
        if (collection := self._open.get(name)) is not None:
            return collection
        collection = await run_in_threadpool(Collection, name, settings=self.settings)
        if await run_in_threadpool(collection.exists):
            return self._open.setdefault(name, collection)
        if must_exist:
            raise NoCollectionError(name)
        return collection

    def start(
        self, collection: Collection, kind: str, data: bytes = b"", /, **arguments: Any
    ) -> Reply:
        """Submit a job, and acknowledge it. It writes to the store, so call it in a thread."""
        job = self.backlog.submit(collection.name, kind, data, **arguments)
        return accepted(collection.name, job)

    async def check_ready(self) -> None:
        with suppress(NoCollectionError):
            collection = await self.collection(self.default.name)
            await run_in_threadpool(collection.load)

    def note_writes(self, collection: Collection, count: int = 1) -> None:
        """Have a refit follow once the writes are a share of the collection. On the loop only."""
        self._writes[collection.name] += count
        if collection.name not in self._refits:
            self._refits[collection.name] = asyncio.create_task(self._refit_soon(collection))

    async def _refit_soon(self, collection: Collection) -> None:
        name = collection.name
        await asyncio.sleep(self.own.refit_after)
        del self._refits[name]
        try:
            status = await run_in_threadpool(collection.status)
            if self._writes[name] >= _SUBSTANTIAL_SHARE * status.entries:
                del self._writes[name]
                await run_in_threadpool(self.backlog.submit, name, "maintain")
        except AskalikeError as error:
            logger.info("%s: the refit is left to the schedule: %s", name, error)
