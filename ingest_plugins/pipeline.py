"""All the plugins of one generation: records in, documents out."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Self

from ingest_plugins.analysis import Analyser, Analysis
from ingest_plugins.encoder import Pin, load_encoder
from ingest_plugins.lexicons import load_table
from ingest_plugins.plugin import Plugin, Role, Tools, installed_plugins, plugin_class
from ingest_plugins.resources import Resources
from mappings.entries import Entry, Record
from mappings.errors import NotReadyError
from mappings.fields import Document, Value
from mappings.filters import facets_of
from mappings.manifest import Generation, Recipe
from mappings.store import Indexed

Values = Mapping[str, Value]
ReadBlob = Callable[[str], bytes]

CONTEXT_CHARACTERS = 20_000
"""How much of a body or an answer is matched."""


@dataclass(frozen=True, slots=True)
class Earlier:
    """Documents whose values can be copied wherever the text and the plugin are unchanged."""

    generation: Generation
    indexed: Sequence[Indexed]


@dataclass(frozen=True, slots=True, eq=False)
class Pipeline:
    resources: Resources
    analyser: Analyser
    tools: Tools
    plugins: Mapping[str, Plugin]

    @classmethod
    def load(cls, generation: Generation, resources: Resources, read_blob: ReadBlob) -> Self:
        analyser, tools = _equip(generation.recipe, resources, read_blob)
        plugins = {}
        for name, state in generation.plugins.items():
            plugins[name] = plugin_class(name)(
                tools, read_blob(state.fitted) if state.fitted else None
            )
            if plugins[name].fingerprint != state.fingerprint:
                raise NotReadyError(
                    f"the collection's {name} were made by another version of that plugin; "
                    "run `askalike rebuild`"
                )
        return cls(resources, analyser, tools, plugins)

    @classmethod
    def before_fits(cls, recipe: Recipe, resources: Resources, read_blob: ReadBlob) -> Self:
        """With the installed plugins that learn nothing, and so need not wait for a fit."""
        analyser, tools = _equip(recipe, resources, read_blob)
        kinds = {name: plugin_class(name) for name in installed_plugins()}
        plugins = {name: kind(tools, None) for name, kind in kinds.items() if not kind.learns()}
        return cls(resources, analyser, tools, plugins)

    def fitted_to(self, sample: Sequence[Entry]) -> Self:
        """With every installed plugin."""
        analyse = cache(self.analyser.analyse)

        def fitted(kind: type[Plugin]) -> Plugin:
            texts = [analyse(text) for entry in sample for text in _texts(entry, kind.reads)]
            return kind(self.tools, kind.fit(self.tools, texts))

        names = installed_plugins()
        return replace(
            self, plugins={it: self.plugins.get(it) or fitted(plugin_class(it)) for it in names}
        )

    def query_values(self, queries: Sequence[Analysis]) -> list[Values]:
        merged: list[dict[str, Value]] = [{} for _ in queries]
        for plugin in self.plugins.values():
            if plugin.reads is Role.QUESTION:
                for values, more in zip(merged, plugin.values(queries), strict=True):
                    values |= more
        return [*merged]

    def documents(
        self, records: Sequence[Record], earlier: Earlier | None = None
    ) -> list[list[Document]]:
        """For each record. Each plugin sees a text once, and only if it has no value for it yet."""
        prepare, split = cache(self.analyser.prepare), cache(self.analyser.split)
        entries = [record.entry for record in records if record.entry]
        values = {entry.id: [dict[str, Value]() for _ in entry.questions] for entry in entries}
        copies = self._copies(earlier) if earlier else {}
        for name, plugin in self.plugins.items():
            slots = [
                (prepare(text), slot)
                for entry in entries
                for text, slot in zip(_texts(entry, plugin.reads), values[entry.id], strict=False)
            ]
            known = copies.get(name, {})
            if missing := list({text: None for text, _ in slots if text not in known}):
                known |= zip(missing, plugin.values([*map(split, missing)]), strict=True)
            for text, slot in slots:
                slot |= known[text]
        return [_documents(record, values.get(record.id, ())) for record in records]

    def _copies(self, earlier: Earlier) -> dict[str, dict[str, Values]]:
        """By plugin, then by the text as the plugin saw it."""
        prepare = cache(Analyser(self.resources, {}, earlier.generation.recipe.synonyms).prepare)
        return {
            name: {
                prepare(text): {
                    it.name: document.values[it.name]
                    for it in state.fields
                    if it.name in document.values
                }
                for indexed in earlier.indexed
                for text, document in zip(
                    _texts(indexed.entry, plugin.reads), indexed.documents, strict=False
                )
            }
            for name, state in earlier.generation.plugins.items()
            if (plugin := self.plugins.get(name)) and plugin.fingerprint == state.fingerprint
        }


def _equip(recipe: Recipe, resources: Resources, read_blob: ReadBlob) -> tuple[Analyser, Tools]:
    lexicons = {
        name: partial(load_table, key, resources, partial(read_blob, key))
        for name, key in recipe.lexicons.items()
    }
    encoder = load_encoder(Pin(recipe.encoder, recipe.encoder_revision), resources)
    analyser = Analyser(resources, lexicons, recipe.synonyms)
    return analyser, Tools(encoder, recipe.lexicons, recipe.options)


def _texts(entry: Entry, role: Role) -> Sequence[str]:
    """What a plugin reads of an entry, by position."""
    if role is Role.QUESTION:
        return entry.questions
    return [entry.context[:CONTEXT_CHARACTERS]] if entry.context else []


def _documents(record: Record, values: Iterable[Values]) -> list[Document]:
    if not record.entry:
        return []
    questions, facets = record.entry.questions, facets_of(record.entry.metadata)
    return [
        Document(
            record.id, record.revision, position, len(questions), questions[position], facets, own
        )
        for position, own in enumerate(values)
    ]
