"""Makes generations, and replaces the active one while searches and writes go on."""

import secrets
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, groupby

from indexer.catalog import Catalog
from indexer.grouping.placing import carried_over
from indexer.ingest import BATCH_PHRASINGS, earlier_documents
from indexer.lease import Lease, leased
from indexer.recipes import Wishes, reason_to_rebuild, wanted_recipe, with_lexicons
from ingest_plugins.encoder import Pin, load_encoder
from ingest_plugins.pipeline import Earlier, Pipeline
from mappings.batches import batched, sampled
from mappings.entries import Entry, Record
from mappings.errors import BusyError, ConflictError, NotFoundError, NotReadyError
from mappings.manifest import Generation, Manifest, PluginState, Recipe
from mappings.progress import Progress
from mappings.store import Indexed, Match

SAMPLE_ENTRIES = 6_000
REWRITING = "clustering or rebuild"
"""One lease for both, since a rebuild copies the cluster ids that a clustering writes."""

_SAMPLE_PHRASINGS = 6_000
_PIECE = 1_500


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
        return encoded if self._publish_first(Manifest(generation)) else None

    def recreate(
        self, former: Manifest, recipe: Recipe, sample: Sequence[Record], size: int
    ) -> Earlier:
        """Make the collection with the models of a former one, whose blobs are in the store.

        Its plugins are fitted anew only if the recipe or their code has changed.
        """
        generation = replace(former.active, name=_new_name())
        if recipe == generation.recipe and self._can_run(generation):
            encoded = self._lay_out(generation, _bounded(sample), size, None)
        else:
            generation, encoded = self._make(recipe, sample, size, source=None)
        if not self._publish_first(replace(former, active=generation)):
            raise ConflictError(f"another process has made {self.catalog.name!r} meanwhile")
        return encoded

    def rebuild(self, wishes: Wishes) -> None:
        """Fit anew, or go on with an interrupted rebuild. The old generation is kept."""
        self.catalog.read()  # Or the lease would make a collection of a mistyped name.
        with leased(self.catalog.store, REWRITING) as lease:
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
            self._settle(manifest)
            return False
        with suppress(BusyError), leased(self.catalog.store, REWRITING) as lease:
            if self.catalog.read().manifest == manifest:
                self.progress.note(f"Rebuilding the index: {reason or 'it was interrupted'}.")
                is_moving = wanted.encoder_revision != manifest.active.recipe.encoder_revision
                self._replace(
                    manifest, wanted, sample, lease, keep=is_moving or bool(manifest.building)
                )
                return True
        return False

    def roll_back(self) -> None:
        """Return to the generation before the last rebuild, with every write made since.

        If that rebuild was interrupted, it is given up.
        """
        self.catalog.read()
        with leased(self.catalog.store, REWRITING) as lease:
            manifest = self.catalog.read().manifest
            building, previous = manifest.building, manifest.previous
            if building and not (previous and previous.name == building.name):
                active = _chosen_over(manifest.active, building)
                self.catalog.update(lambda it: replace(it, active=active, building=None))
                self._drop_unkept(lease)
            elif previous:
                self.catalog.pipeline(previous)
                target = _chosen_over(previous, manifest.active)
                self.catalog.update(lambda it: replace(it, building=target))
                self._finish(target, lease, keep=True)
            else:
                raise NotFoundError("there is no earlier generation to go back to")

    def _publish_first(self, manifest: Manifest) -> bool:
        try:
            self.catalog.publish(manifest, replaces=None)
        except ConflictError:
            self.catalog.store.drop_generation(manifest.active.name)
            return False
        self._activate()
        return True

    def _settle(self, manifest: Manifest) -> None:
        """Do what a process that died just before or after a switch has left undone."""
        self._activate()
        if set(self.catalog.store.generations()) - {it.name for it in manifest.kept}:
            with suppress(BusyError), leased(self.catalog.store, REWRITING) as lease:
                self._drop_unkept(lease)

    def _activate(self) -> None:
        """Needs no lease: if another process switches meanwhile, this follows it."""
        activated = None
        while (name := self.catalog.read().manifest.active.name) != activated:
            with suppress(NotFoundError):
                self.catalog.store.activate_generation(name)
            activated = name

    def _drop_unkept(self, lease: Lease) -> None:
        names = set(self.catalog.store.generations())
        lease.check()
        for name in names - {it.name for it in self.catalog.read().manifest.kept}:
            self.catalog.store.drop_generation(name)

    def _can_run(self, generation: Generation) -> bool:
        """Not after an upgrade that has changed one of its plugins."""
        with suppress(NotReadyError):
            return bool(self.catalog.pipeline(generation))
        return False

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
        if not target or target.recipe != recipe or not self._can_run(target):
            size = self.catalog.store.count().phrasings
            target, _ = self._make(recipe, sample, size, source=manifest.active)
            lease.check()
            self.catalog.update(lambda it: replace(it, building=target))
        self._finish(target, lease, keep=keep)

    def _make(
        self, recipe: Recipe, sample: Sequence[Record], size: int, source: Generation | None
    ) -> tuple[Generation, Earlier]:
        catalog, sample = self.catalog, _bounded(sample)
        recipe = with_lexicons(catalog, recipe, self.progress)
        self.progress.begin("Fitting topics")
        earlier = earlier_documents(catalog, source, sample) if source else None
        early = Pipeline.before_fits(recipe, catalog.resources, catalog.read_blob)
        with ThreadPoolExecutor(2) as pool:  # A fit keeps one core busy, and the encoder the rest.
            ahead = pool.map(partial(early.documents, earlier=earlier), batched(sample, _PIECE))
            pipeline = early.fitted_to([record.entry for record in sample if record.entry])
            encoded = [*map(Indexed, sample, chain.from_iterable(ahead))]
        generation = Generation(_new_name(), recipe, self._states(pipeline), size)
        catalog.adopt(generation, pipeline)
        earlier = Earlier(replace(generation, plugins=self._states(early)), encoded)
        return generation, self._lay_out(generation, sample, size, earlier)

    def _states(self, pipeline: Pipeline) -> dict[str, PluginState]:
        return {
            name: PluginState(
                it.fingerprint,
                self.catalog.write_blob(it.fitted) if it.fitted else None,
                tuple(it.fields),
            )
            for name, it in pipeline.plugins.items()
        }

    def _lay_out(
        self, generation: Generation, sample: Sequence[Record], size: int, earlier: Earlier | None
    ) -> Earlier:
        self.progress.begin("Encoding a sample")
        documents = self.catalog.pipeline(generation).documents(sample, earlier)
        typical = [document for each in documents for document in each]
        self.catalog.store.create_generation(generation.name, generation.fields, typical, size)
        return Earlier(generation, [*map(Indexed, sample, documents)])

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

        self.catalog.update(switch)
        self._activate()
        self._drop_unkept(lease)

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
                earlier = earlier_documents(self.catalog, source, missing)
                made = carried_over(earlier, pipeline.documents(missing, earlier))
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


def _new_name() -> str:
    return f"g{secrets.token_hex(5)}"


def _bounded(sample: Sequence[Record]) -> list[Record]:
    return next(batched(sample, _SAMPLE_PHRASINGS, lambda it: Match.of(it).phrasings), [])


def _chosen_over(generation: Generation, other: Generation) -> Generation:
    """With its encoder set if the other's differs, or the next refit would undo the choice."""
    if generation.recipe.encoder_revision == other.recipe.encoder_revision:
        return generation
    return replace(generation, recipe=replace(generation.recipe, encoder_is_set=True))
