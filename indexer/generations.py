"""Makes generations, and replaces the active one while searches and writes go on."""

import secrets
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import groupby

from indexer.catalog import Catalog
from indexer.ingest import BATCH_PHRASINGS, earlier_documents
from indexer.lease import Lease, leased
from indexer.recipes import Wishes, reason_to_rebuild, wanted_recipe, with_lexicons
from ingest_plugins.encoder import Pin, load_encoder
from ingest_plugins.pipeline import Earlier, Pipeline
from mappings.batches import batched, sampled
from mappings.entries import Entry, Record
from mappings.errors import BusyError, ConflictError, NotFoundError
from mappings.manifest import Generation, Manifest, PluginState, Recipe
from mappings.progress import Progress
from mappings.store import Indexed, Match

SAMPLE_ENTRIES = 6_000

_SAMPLE_PHRASINGS = 6_000
_REBUILD = "rebuild"


@dataclass(frozen=True, slots=True)
class Generations:
    catalog: Catalog
    progress: Progress

    def create(self, wishes: Wishes, first: Sequence[Entry], *, fit_for: int = 0) -> Earlier | None:
        """Make the collection if it does not exist, from a sample of its first entries.

        With `fit_for`, the number of phrasings to come, the plugins are fitted to that sample.
        What was encoded on the way is returned.
        """
        if self.catalog.find():
            return None
        self.progress.begin("Loading the encoder")
        recipe = wanted_recipe(self.catalog, None, wishes, first)
        # First, so that a host that lacks the encoder writes nothing.
        load_encoder(Pin(recipe.encoder, recipe.encoder_revision), self.catalog.resources)
        sample = [Record(entry.id, 0, entry) for entry in first] if fit_for else []
        generation, encoded = self._make(recipe, sample, fit_for, source=None)
        try:
            self.catalog.publish(Manifest(generation), replaces=None)
        except ConflictError:
            self.catalog.store.drop_generation(generation.name)
            return None
        self.catalog.store.activate_generation(generation.name)
        return encoded

    def rebuild(self, wishes: Wishes) -> None:
        """Fit anew, or go on with an interrupted rebuild. The old generation is kept."""
        with leased(self.catalog.store, _REBUILD) as lease:
            manifest, sample = self.catalog.read().manifest, self._sample()
            self._replace(
                manifest, self._wanted(manifest, wishes, sample), sample, lease, keep=True
            )

    def rebuild_if_due(self, wishes: Wishes) -> bool:
        """After substantial change, a change of settings, or an interrupted rebuild."""
        manifest, sample = self.catalog.read().manifest, self._sample()
        wanted = self._wanted(manifest, wishes, sample)
        reason = reason_to_rebuild(manifest.active, wanted, self.catalog.store.count().phrasings)
        if not reason and not manifest.building:
            return False
        with suppress(BusyError), leased(self.catalog.store, _REBUILD) as lease:
            if self.catalog.read().manifest == manifest:
                self.progress.note(f"Rebuilding the index: {reason or 'it was interrupted'}.")
                keep = wanted.encoder_revision != manifest.active.recipe.encoder_revision
                self._replace(manifest, wanted, sample, lease, keep=keep)
                return True
        return False

    def roll_back(self) -> None:
        """Return to the generation before the last rebuild, with every write made since."""
        with leased(self.catalog.store, _REBUILD) as lease:
            if not (previous := self.catalog.read().manifest.previous):
                raise NotFoundError("there is no earlier generation to go back to")
            self.catalog.pipeline(previous)
            # Set, or the next refit would undo the user's choice.
            previous = replace(previous, recipe=replace(previous.recipe, encoder_is_set=True))
            self.catalog.update(lambda it: replace(it, building=previous))
            self._finish(previous, lease, keep=True)

    def _wanted(self, manifest: Manifest, wishes: Wishes, sample: Sequence[Record]) -> Recipe:
        current = (manifest.building or manifest.active).recipe
        return wanted_recipe(self.catalog, current, wishes, [it.entry for it in sample if it.entry])

    def _replace(
        self,
        manifest: Manifest,
        recipe: Recipe,
        sample: Sequence[Record],
        lease: Lease,
        *,
        keep: bool,
    ) -> None:
        target = manifest.building
        if not target or target.recipe != recipe:
            size = self.catalog.store.count().phrasings
            target, _ = self._make(recipe, sample, size, source=manifest.active)
            lease.check()
            self.catalog.update(lambda it: replace(it, building=target))
        self._finish(target, lease, keep=keep)

    def _make(
        self, recipe: Recipe, sample: Sequence[Record], size: int, source: Generation | None
    ) -> tuple[Generation, Earlier]:
        catalog = self.catalog
        recipe = with_lexicons(catalog, recipe, self.progress)
        self.progress.begin("Fitting topics")
        sample = next(batched(sample, _SAMPLE_PHRASINGS, lambda it: Match.of(it).phrasings), [])
        entries = [record.entry for record in sample if record.entry]
        pipeline = Pipeline.fit(recipe, catalog.resources, catalog.read_blob, entries)
        plugins = {
            name: PluginState(
                it.fingerprint,
                catalog.write_blob(it.fitted) if it.fitted else None,
                tuple(it.fields),
            )
            for name, it in pipeline.plugins.items()
        }
        generation = Generation(f"g{secrets.token_hex(5)}", recipe, plugins, size)
        self.progress.begin("Encoding a sample")
        earlier = earlier_documents(catalog, source, sample) if source else None
        documents = pipeline.documents(sample, earlier)
        typical = [document for each in documents for document in each]
        catalog.store.create_generation(generation.name, generation.fields, typical, size)
        return generation, Earlier(generation, [*map(Indexed, sample, documents)])

    def _finish(self, target: Generation, lease: Lease, *, keep: bool) -> None:
        store, source = self.catalog.store, self.catalog.read().manifest.active
        self.progress.begin("Rebuilding", store.count().entries)
        self._reconcile(target, source, self.progress)
        self.progress.begin("Switching")
        self._reconcile(target, source, Progress())  # For writers that died as the rebuild began.
        store.refresh()
        lease.check()

        def switch(manifest: Manifest) -> Manifest:
            if manifest.building != target:
                raise BusyError("another process has taken over the rebuild")
            previous = manifest.active if keep else manifest.previous
            return replace(manifest, active=target, building=None, previous=previous)

        kept = {generation.name for generation in self.catalog.update(switch).kept}
        store.activate_generation(target.name)
        for name in set(store.generations()) - kept:
            store.drop_generation(name)

    def _reconcile(self, target: Generation, source: Generation, progress: Progress) -> None:
        """Give every live record its documents in the target, and remove stale ones."""
        store, pipeline = self.catalog.store, self.catalog.pipeline(target)
        compared = self._compare(target)
        for batch in batched(compared, BATCH_PHRASINGS, lambda it: Match.of(it[0]).phrasings or 1):
            if stale := [match for _, _, matches in batch for match in matches]:
                store.delete_documents(target.name, stale)
            if missing := [
                record for record, is_whole, _ in batch if record.entry and not is_whole
            ]:
                made = pipeline.documents(missing, earlier_documents(self.catalog, source, missing))
                store.write_documents(target.name, [it for each in made for it in each])
            progress.advance(sum(bool(record.entry) for record, _, _ in batch))

    def _compare(self, target: Generation) -> Iterator[tuple[Record, bool, list[Match]]]:
        """Each record, whether the target has all its documents, and its older revisions there."""
        store = self.catalog.store
        by_entry = groupby(store.scan_documents(target.name, ()), key=lambda it: it.entry_id)
        ahead = next(by_entry, None)
        for record in store.scan_records():
            while ahead and ahead[0] < record.id:
                ahead = next(by_entry, None)
            documents = ahead[1] if ahead and ahead[0] == record.id else ()
            held = [Match(it.entry_id, it.revision, it.phrasings) for it in documents]
            current = Match.of(record)
            older = [match for match in dict.fromkeys(held) if match.revision < record.revision]
            yield record, held.count(current) == current.phrasings, older

    def _sample(self) -> list[Record]:
        return sampled((it for it in self.catalog.store.scan_records() if it.entry), SAMPLE_ENTRIES)
