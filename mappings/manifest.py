"""The manifest: how a collection's stored fields were made, and which models go with it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import orjson

from mappings.errors import FormatError
from mappings.fields import Field

FORMAT = 1

Synonyms = tuple[tuple[str, ...], ...]


@dataclass(frozen=True, slots=True)
class Recipe:
    """Everything but the data that decides a generation's values."""

    encoder: str
    encoder_revision: str
    encoder_is_set: bool
    """False if askalike chose it, and so may choose again."""
    lexicons: Mapping[str, str]
    """By name, the key of the compiled table among the collection's blobs."""
    synonyms: Synonyms
    options: Mapping[str, str | int]


@dataclass(frozen=True, slots=True)
class PluginState:
    fingerprint: str
    fitted: str | None
    """The key of a blob."""
    fields: tuple[Field, ...]


@dataclass(frozen=True, slots=True)
class Generation:
    name: str
    recipe: Recipe
    plugins: Mapping[str, PluginState]
    fitted_on: int
    """How many phrasings the collection had when its plugins were fitted; 0 if they were not."""

    @property
    def fields(self) -> tuple[Field, ...]:
        return tuple(field for plugin in self.plugins.values() for field in plugin.fields)


@dataclass(frozen=True, slots=True)
class Clustering:
    """The published run. See `mappings.memberships`."""

    run: int
    model: str
    """The blob that gives a new entry its cluster."""


@dataclass(frozen=True, slots=True)
class Manifest:
    active: Generation
    building: Generation | None = None
    """Takes every write, and becomes active once it is whole."""
    previous: Generation | None = None
    """Kept as the way back from a rebuild. Takes no writes."""
    models: Mapping[str, str] = field(default_factory=dict)
    """By name, the blobs of the second stage, which need no generation."""
    ranker_fitted_at: int = 0
    """On the clock of revisions."""
    ranker_basis: str = ""
    """A digest of what else that fit rested on."""
    has_answers: bool = False
    """False for a forum, where a blank answer is no reason to hold a verdict back."""
    clustering: Clustering | None = None
    format: int = FORMAT

    @property
    def cluster_run(self) -> int:
        return self.clustering.run if self.clustering else 0

    @property
    def written(self) -> list[Generation]:
        return [self.active, self.building] if self.building else [self.active]

    @property
    def kept(self) -> list[Generation]:
        return [*self.written, self.previous] if self.previous else self.written

    @property
    def blobs(self) -> set[str]:
        lexicons = (key for it in self.kept for key in it.recipe.lexicons.values())
        fits = (plugin.fitted for it in self.kept for plugin in it.plugins.values())
        clusters = [self.clustering.model] if self.clustering else []
        return {*lexicons, *filter(None, fits), *self.models.values(), *clusters}

    def to_json(self) -> bytes:
        return orjson.dumps(self)

    @classmethod
    def from_json(cls, data: bytes) -> Self:
        stored = orjson.loads(data)
        if stored["format"] > FORMAT:
            raise FormatError(
                f"the collection has format {stored['format']}, and this askalike reads up to "
                f"format {FORMAT}; upgrade askalike"
            )
        if clustering := stored.get("clustering"):
            stored["clustering"] = Clustering(**clustering)
        roles = ("active", "building", "previous")
        return cls(**stored | {role: stored[role] and _generation(stored[role]) for role in roles})


def _generation(stored: dict[str, Any]) -> Generation:
    synonyms = tuple(map(tuple, stored["recipe"]["synonyms"]))
    plugins = {
        name: PluginState(**state | {"fields": tuple(map(Field.from_json, state["fields"]))})
        for name, state in stored["plugins"].items()
    }
    recipe = Recipe(**stored["recipe"] | {"synonyms": synonyms})
    return Generation(stored["name"], recipe, plugins, stored["fitted_on"])
