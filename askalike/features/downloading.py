"""What a host needs, gathered beforehand for one that has no internet."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from askalike.features.core import Core
from ingest_plugins.analysis import Analyser
from ingest_plugins.encoder import ENGLISH, MULTILINGUAL, Pin, load_encoder, pin_of
from ingest_plugins.lexicons import available_lexicons, load_table
from mappings.errors import StoreUnavailableError
from mappings.manifest import Recipe
from rescorer.scales import scale_of


@dataclass(frozen=True, slots=True)
class Downloaded:
    folder: str
    encoders: list[str]
    lexicons: list[str]


class Downloading(Core):
    def download(
        self, folder: str | os.PathLike[str] | None = None, *, encoders: Iterable[str] = ()
    ) -> Downloaded:
        """Fill the cache, or another folder, so that a host with a copy needs no network.

        It gets both default encoders, these `encoders`, the lexicons, and whatever else this
        collection uses, if it exists.
        """
        resources = self.settings.resources
        if folder is not None:
            resources = replace(resources, cache=Path(folder).expanduser())
        names = filter(None, [self.settings.encoder, *encoders])
        recipes = self._recipes()
        pins = [ENGLISH, MULTILINGUAL, *(pin_of(name, resources) for name in names)]
        pins = list(
            dict.fromkeys([*pins, *(Pin(it.encoder, it.encoder_revision) for it in recipes)])
        )
        for pin in pins:
            self.progress.begin(f"Preparing {pin.name}")
            scale = scale_of(load_encoder(pin, resources), resources)
            for chinese in (False, True):  # Each is measured, and kept, on first use.
                scale(np.zeros(1, np.float32), chinese)

        lexicons = set(available_lexicons(resources, self.progress))
        for name, key in (each for it in recipes for each in it.lexicons.items()):
            load_table(key, resources, partial(self._catalog.read_blob, key))
            lexicons.add(name)
        self.progress.begin("Preparing jieba's tables")
        Analyser(resources, {}).analyse("修改密码")
        return Downloaded(
            str(resources.cache.absolute()), [it.name for it in pins], sorted(lexicons)
        )

    def _recipes(self) -> list[Recipe]:
        try:
            published = self._catalog.find()
        except StoreUnavailableError as error:  # As when an image is built.
            self.progress.note(f"Going without what the collection uses: {error}")
            return []
        return [it.recipe for it in published.manifest.written] if published else []
