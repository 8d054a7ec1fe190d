"""A collection's manifest, and the blobs and pipelines that it names."""

import contextlib
import threading
from collections.abc import Callable
from dataclasses import dataclass

from ingest_plugins.pipeline import Pipeline
from ingest_plugins.resources import Resources
from mappings.entries import digest_of_bytes
from mappings.errors import ConflictError, NotFoundError
from mappings.manifest import Generation, Manifest
from mappings.store import MANIFEST_KEY, Store

_BLOBS = "blob/"


class NoCollectionError(NotFoundError):
    def __init__(self, name: str, surroundings: str = "") -> None:
        self.brief = f"there is no collection {name!r}"
        """For a caller who may not know what else the store holds."""
        super().__init__(self.brief + surroundings)


@dataclass(frozen=True, slots=True)
class Published:
    manifest: Manifest
    version: str


class Catalog:
    def __init__(self, name: str, store: Store, resources: Resources) -> None:
        self.name = name
        self.store = store
        self.resources = resources
        self._last: Published | None = None
        self._pipelines: dict[str, Pipeline] = {}
        self._loading = threading.Lock()

    def find(self) -> Published | None:
        """The manifest as it stands now, or None if the collection does not exist."""
        item = self.store.read_item(MANIFEST_KEY)
        last = self._last
        if not item or not last or last.version != item.version:
            last = Published(Manifest.from_json(item.value), item.version) if item else None
            self._last = last
            kept = {generation.name for generation in last.manifest.written} if last else ()
            self._pipelines = {name: it for name, it in [*self._pipelines.items()] if name in kept}
        return last

    def read(self) -> Published:
        if published := self.find():
            return published
        others = ", ".join([it for it in self.store.collections() if it != self.name][:10])
        hint = f"it has {others}" if others else "`askalike index FILE` makes one"
        raise NoCollectionError(self.name, f" in {self.store.location}; {hint}")

    def recent(self) -> Published:
        """The manifest as last seen, for a caller that will learn if it has changed."""
        return self._last or self.read()

    def publish(self, manifest: Manifest, *, replaces: Published | None) -> None:
        """Raises `ConflictError` if another process published first."""
        version = replaces.version if replaces else None
        self.store.write_item(MANIFEST_KEY, manifest.to_json(), replaces=version)
        if replaces:
            for key in replaces.manifest.blobs - manifest.blobs:
                self.store.delete_item(_BLOBS + key)

    def update(self, change: Callable[[Manifest], Manifest]) -> Manifest:
        while True:
            published = self.read()
            manifest = change(published.manifest)
            with contextlib.suppress(ConflictError):
                self.publish(manifest, replaces=published)
                return manifest

    def write_blob(self, data: bytes, key: str | None = None) -> str:
        """Keep bytes under a key that only these bytes can have."""
        key = key or digest_of_bytes(data)
        with contextlib.suppress(ConflictError):
            self.store.write_item(_BLOBS + key, data, replaces=None)
        return key

    def read_blob(self, key: str) -> bytes:
        if item := self.store.read_item(_BLOBS + key):
            return item.value
        raise NotFoundError(f"the collection {self.name!r} no longer has the model {key}")

    def adopt(self, generation: Generation, pipeline: Pipeline) -> None:
        """Keep the pipeline that a generation was fitted with: its caches of words are warm."""
        self._pipelines[generation.name] = pipeline

    def pipeline(self, generation: Generation) -> Pipeline:
        """Raises `NotReadyError` if this host lacks the encoder or a plugin."""
        with self._loading:
            if not (pipeline := self._pipelines.get(generation.name)):
                pipeline = Pipeline.load(generation, self.resources, self.read_blob)
                self._pipelines[generation.name] = pipeline
            return pipeline
