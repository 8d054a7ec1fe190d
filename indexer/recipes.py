"""Decides what a generation is made from, and when the active one no longer fits."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from indexer.catalog import Catalog
from ingest_plugins.encoder import ENGLISH, MULTILINGUAL, pin_of
from ingest_plugins.lexicons import available_lexicons, packed_table
from ingest_plugins.topics import FEWEST_TEXTS
from ingest_plugins.writing import is_plain_english
from mappings.entries import Entry
from mappings.manifest import Generation, Recipe, Synonyms
from mappings.progress import Progress

_DEFAULT_OPTIONS: Mapping[str, str | int] = {"minhash_relation": "synonyms", "minhash_concepts": 3}
_FOREIGN_SHARE = 0.05
_REFIT_GROWTH = 2


@dataclass(frozen=True, slots=True)
class Wishes:
    """What the user has set. Whatever is left out stays as the collection has it."""

    encoder: str | None = None
    options: Mapping[str, str | int] = field(default_factory=dict)
    synonyms: Synonyms | None = None


def wanted_recipe(
    catalog: Catalog, current: Recipe | None, wishes: Wishes, sample: Sequence[Entry]
) -> Recipe:
    """The recipe that suits the wishes and the data, with the lexicons left as they are."""
    recipe = current or Recipe(ENGLISH.name, ENGLISH.revision, False, {}, (), _DEFAULT_OPTIONS)
    pin = None
    if wishes.encoder:
        pin = pin_of(wishes.encoder, catalog.resources)
    elif not recipe.encoder_is_set and (_is_foreign(sample) if sample else not current):
        pin = MULTILINGUAL
    if pin and (pin.revision != recipe.encoder_revision or not current):
        recipe = replace(recipe, encoder=pin.name, encoder_revision=pin.revision)
    return replace(
        recipe,
        encoder_is_set=recipe.encoder_is_set or bool(wishes.encoder),
        synonyms=recipe.synonyms if wishes.synonyms is None else wishes.synonyms,
        options={**recipe.options, **wishes.options},
    )


def with_lexicons(catalog: Catalog, recipe: Recipe, progress: Progress) -> Recipe:
    """Give the collection each lexicon that this host has and it lacks."""
    available = available_lexicons(catalog.resources, progress, besides=recipe.lexicons)
    for digest in available.values():
        catalog.write_blob(packed_table(digest, catalog.resources), digest)
    return replace(recipe, lexicons={**recipe.lexicons, **available})


def reason_to_rebuild(active: Generation, wanted: Recipe, phrasings: int) -> str | None:
    if wanted.encoder_revision != active.recipe.encoder_revision:
        return f"moving to the encoder {wanted.encoder}"
    if wanted != active.recipe:
        return "its settings have changed"
    if phrasings >= max(FEWEST_TEXTS, _REFIT_GROWTH * active.fitted_on):
        return "it has grown"
    return None


def _is_foreign(sample: Sequence[Entry]) -> bool:
    """Too much of it is in some language other than English for the English encoder."""
    questions = [question for entry in sample for question in entry.questions]
    foreign = sum(not is_plain_english(question) for question in questions)
    return foreign > _FOREIGN_SHARE * len(questions)
