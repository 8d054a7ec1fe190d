"""The bodies of the indices that a collection has, or would have, on an engine."""

from askalike.features.upkeep import Upkeep
from indexer.recipes import wanted_recipe
from indexer.stores import engine_at
from ingest_plugins.pipeline import Pipeline
from ingest_plugins.topics import MOST_TOPICS, TOPICS
from mappings.entries import Entry
from mappings.fields import Field, Kind
from mappings.index_bodies import ENGINES, Json, engine_named, generation_body, records_body


class IndexBodies(Upkeep):
    def mappings(self, engine: str | None = None, *, records: bool = False) -> Json:
        """For a kind of engine in `mappings.index_bodies.ENGINES`; by default the store's own."""
        shards, replicas = self.settings.shards, self.settings.replicas
        kind = engine_named(engine) if engine else None
        if records:
            return records_body(shards=shards, replicas=replicas)
        kind = kind or engine_at(self.settings.connection) or ENGINES["opensearch"]
        return generation_body(kind, self._fields(), shards=shards, replicas=replicas)

    def _fields(self) -> list[Field]:
        """The collection's. If there is none, those that a large one in English would get."""
        if published := self._catalog.find():
            return list(published.manifest.active.fields)
        recipe = wanted_recipe(self._catalog, None, self._wishes(), [Entry("", ("English",))])
        unfitted = Pipeline.before_fits(
            recipe, self._catalog.resources, self._catalog.read_blob
        ).fitted_to(())
        fields = [field for plugin in unfitted.plugins.values() for field in plugin.fields]
        return [*fields, Field(TOPICS, Kind.VECTOR, MOST_TOPICS)]
