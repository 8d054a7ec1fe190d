"""A collection to one file, and back into any store."""

import os
from contextlib import closing
from pathlib import Path

from askalike.features.upkeep import Upkeep
from indexer.backup import Backup, Contents, write_backup
from indexer.restoring import Restore, is_half_restored
from mappings.errors import ConflictError, InputError


class Backups(Upkeep):
    def backup(self, path: str | os.PathLike[str]) -> Contents:
        """Write every original and every model to one file, while searches and writes go on."""
        if is_half_restored(self._store):
            raise ConflictError(
                f"{self.name!r} is only partly restored; run `askalike restore` again first"
            )
        try:
            return write_backup(self._catalog, Path(path).expanduser(), self.progress)
        except OSError as error:
            raise InputError(f"cannot write {path}: {error.strerror or error}") from error

    def restore(
        self, path: str | os.PathLike[str], *, overwrite: bool = False, encoder: str | None = None
    ) -> Contents:
        """Make this collection from a backup, or go on with an interrupted restore of it.

        `overwrite` first deletes whatever the collection has. `encoder` takes the place of the
        backup's own.
        """
        with closing(Backup(Path(path).expanduser())) as backup:
            restore = Restore(self._catalog, backup, self.progress)
            restore.run(encoder or self.settings.encoder, overwrite=overwrite)
        recipes = self._catalog.read().manifest.active.recipe, backup.manifest.active.recipe
        if len({recipe.encoder_revision for recipe in recipes}) > 1:
            self._refit_ranker(always=True)
        return backup.contents
