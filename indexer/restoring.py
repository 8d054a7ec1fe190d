"""Makes a collection from a backup. Whenever it is killed, running it again goes on from there."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from indexer.backup import Backup
from indexer.catalog import Catalog
from indexer.generations import SAMPLE_ENTRIES, Generations
from indexer.ingest import Edit, Writer
from indexer.lease import leased
from indexer.recipes import Wishes, wanted_recipe
from ingest_plugins.encoder import Pin, load_encoder
from mappings.batches import sampled
from mappings.decisions import DECISIONS
from mappings.entries import Record
from mappings.errors import ConflictError, StoreError
from mappings.manifest import Recipe
from mappings.progress import Progress
from mappings.store import Match, Store

_RESTORE = "restore"
_UNFINISHED = "restoring"
"""The key of an item that holds the id of the backup that is being restored."""


def is_half_restored(store: Store) -> bool:
    return store.read_item(_UNFINISHED) is not None


@dataclass(frozen=True, slots=True)
class Restore:
    catalog: Catalog
    backup: Backup
    progress: Progress

    def run(self, encoder: str | None, *, overwrite: bool) -> None:
        """Every refusal comes before the first write."""
        catalog, backup_id = self.catalog, self.backup.contents.id.encode()
        unfinished = catalog.store.read_item(_UNFINISHED)
        is_resumed = unfinished is not None and unfinished.value == backup_id
        if not is_resumed and not overwrite and self._has_data():
            raise ConflictError(
                f"{catalog.name!r} has entries, decisions or models already; restore to another "
                "--collection, or replace them all with --overwrite"
            )
        self.backup.check(self.progress)
        recipe = wanted_recipe(catalog, self.backup.manifest.active.recipe, Wishes(encoder), ())
        self.progress.begin("Loading the encoder")
        load_encoder(Pin(recipe.encoder, recipe.encoder_revision), catalog.resources)

        if not is_resumed:
            if catalog.store.item_keys("") or catalog.store.generations():
                with leased(catalog.store, _RESTORE):  # The lease goes with the collection.
                    catalog.store.destroy()
            catalog.store.write_item(_UNFINISHED, backup_id, replaces=None)
        with leased(catalog.store, _RESTORE) as lease:
            self._fill(recipe)
            lease.check()
            catalog.store.delete_item(_UNFINISHED)

    def _has_data(self) -> bool:
        store, published = self.catalog.store, self.catalog.find()
        has_models = published and published.manifest.models
        return bool(has_models or store.count().entries or store.item_keys(DECISIONS))

    def _fill(self, recipe: Recipe) -> None:
        """Adds only what is absent, so that what was written since an interruption stays."""
        catalog, backup, encoded = self.catalog, self.backup, None
        for key, value in backup.decisions():
            with suppress(ConflictError):
                catalog.store.write_item(key, value, replaces=None)
        if not catalog.find():
            for key, data in backup.blobs():
                catalog.write_blob(data, key)
            sample = sampled((it for it in backup.records() if it.entry), SAMPLE_ENTRIES)
            generations = Generations(catalog, self.progress)
            encoded = generations.recreate(
                backup.manifest, recipe, sample, backup.contents.phrasings
            )
        self.progress.begin("Restoring", backup.contents.entries)
        for it in Writer(catalog, encoded=encoded, keeps_revisions=True).stream(self._edits()):
            if it.rejection:
                raise StoreError(f"the entry {it.id!r} was not restored: {it.rejection}")
            self.progress.advance(any(record and record.entry for record in (it.before, it.after)))
        catalog.store.refresh()

    def _edits(self) -> Iterator[Edit]:
        for record in self.backup.records():
            yield Edit(record.id, partial(_unless_written, record), Match.of(record).phrasings or 1)


def _unless_written(record: Record, current: Record | None) -> Record | None:
    return None if current else record
