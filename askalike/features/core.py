"""What every family of methods shares: the settings, the store and the loaded models."""

import os
import threading
from collections.abc import Callable
from typing import Any, Self, TypeVar

from askalike.settings import Settings
from askalike.stages import Stages
from indexer.catalog import Catalog, Published
from indexer.grouping.stored_duplicates import StoredDuplicates
from indexer.stores import open_store
from mappings.errors import NotFoundError
from mappings.progress import Progress

Outcome = TypeVar("Outcome")


class StaleError(Exception):
    """Work found that the manifest has changed under it."""


class Core:
    def __init__(
        self,
        name: str | None = None,
        *,
        store: str | os.PathLike[str] | None = None,
        settings: Settings | None = None,
        progress: Progress | None = None,
        **overrides: Any,
    ) -> None:
        """Touches nothing yet: the first write makes the collection.

        Any other keyword sets the setting of that name.
        """
        given = overrides | {"collection": name, "store": store and os.fspath(store)}
        given = {key: value for key, value in given.items() if value is not None}
        self.settings = Settings.load(**dict(settings or {}) | given)
        self.name = self.settings.collection
        self.progress = progress or Progress()
        self._store = open_store(self.settings.connection, self.name)
        self._catalog = Catalog(self.name, self._store, self.settings.resources)
        self._duplicates = StoredDuplicates(self._store)
        self._loaded: Stages | None = None
        self._loading = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Collection({self.name!r}, store={self._store.location!r})"

    def close(self) -> None:
        self._store.close()

    def exists(self) -> bool:
        return self._catalog.find() is not None

    def load(self) -> None:
        """Load the models now, so that the first search need not."""
        stages = self._stages()
        stages.queries(["ready"])
        _ = stages.ranker

    def _is(self, other: "Core") -> bool:
        return (self.name, self._store.location) == (other.name, other._store.location)

    def _stages(self, published: Published | None = None) -> Stages:
        """As the manifest stands now, unless one is given."""
        published = published or self._catalog.read()
        with self._loading:
            if not self._loaded or self._loaded.version != published.version:
                self._loaded = Stages(self._catalog, published)
            return self._loaded

    def _with_stages(self, work: Callable[[Stages], Outcome]) -> Outcome:
        """Start from the manifest last seen, and start again whenever it proves to be old."""
        published = self._catalog.recent()
        while True:
            try:
                return work(self._stages(published))
            except (StaleError, NotFoundError) as error:
                tried, published = published, self._catalog.read()
                if published.version == tried.version and isinstance(error, NotFoundError):
                    raise
