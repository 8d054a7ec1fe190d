"""A collection's generations: one index each, and how it is laid out."""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass

from indexer.stores.engine.cells import Cells, pack, unpack
from indexer.stores.engine.client import EngineClient
from indexer.stores.engine.indices import PREFIX, Indices
from indexer.stores.engine.items import Items
from indexer.stores.engine.ledger import Ledger
from mappings.connection import Connection
from mappings.errors import NotFoundError
from mappings.fields import Document, Field, Kind
from mappings.index_bodies import VectorSearch, generation_body


@dataclass(frozen=True, slots=True, eq=False)
class Layout:
    """What never changes in a generation, and every reader and writer needs."""

    alias: str
    """Unique to this making of the generation, so that a layout held too long finds no index."""
    fields: Sequence[Field]
    search: VectorSearch
    shards: int
    cells: Mapping[str, Cells]
    """By field name."""


class Generations:
    def __init__(
        self, client: EngineClient, ledger: Ledger, collection: str, connection: Connection
    ) -> None:
        self._client = client
        self._ledger = ledger
        self._connection = connection
        self._indices = Indices(client)
        self._cells = Items(client, ledger, "cells")
        self._public_alias = f"{PREFIX}{collection}"
        self._prefix = f"{PREFIX}{collection}.generation-"
        self._layouts: dict[str, Layout] = {}

    def names(self) -> list[str]:
        indices = self._indices.owned(f"{self._prefix}*")
        return sorted(index.removeprefix(self._prefix) for index in indices)

    def create(
        self, generation: str, fields: Sequence[Field], sample: Sequence[Document], size: int
    ) -> None:
        index = self._prefix + generation
        if self._indices.claim(index):
            return
        self._indices.claim(self._public_alias)  # Or the work of filling it would be in vain.
        engine, shards = self._client.engine, self._connection.shards
        self._ledger.create()
        alias = f"{index}.{secrets.token_hex(4)}"
        cells = {}
        if engine.vector_search is VectorSearch.SCRIPTS:
            for field in fields:
                if field.kind is Kind.VECTOR and (fitted := Cells.fit(field, sample, size)):
                    cells[field.name] = fitted
        if cells:
            self._cells.write(alias, pack(cells), None)

        note = {
            "alias": alias,
            "fields": [asdict(field) for field in fields],
            "search": engine.vector_search,
            "shards": shards,
            "has_cells": bool(cells),
        }
        body = generation_body(engine, fields, shards=shards, replicas=self._connection.replicas)
        self._indices.create(index, alias, body, note)
        self.forget(generation)

    def layout(self, generation: str) -> Layout:
        """Raises `NotFoundError` if the generation is gone, as far as this process knows."""
        if not (layout := self._layouts.get(generation)):
            layout = self._layouts[generation] = self._read_layout(generation)
        return layout

    def forget(self, generation: str) -> None:
        self._layouts.pop(generation, None)

    def activate(self, generation: str) -> None:
        if not self._indices.owned(index := self._prefix + generation):
            raise self.gone(generation)
        self._indices.point(self._public_alias, index)

    def refresh(self) -> None:
        for generation in self.names():
            self._indices.refresh(self._prefix + generation)

    def drop(self, generation: str) -> None:
        self.forget(generation)
        if not self._indices.owned(index := self._prefix + generation):
            return
        # Also those of a maker that died or lost a race. Listed first, to spare a later one's.
        cells = self._cells.keys(f"{index}.")
        self._indices.drop(index)
        for key in cells:
            self._cells.delete(key)

    def gone(self, generation: str) -> NotFoundError:
        return NotFoundError(f"{self._client.location} has no index {self._prefix}{generation}")

    def _read_layout(self, generation: str) -> Layout:
        index = self._prefix + generation
        if not (note := self._indices.owned(index).get(index)):
            raise self.gone(generation)
        cells = {}
        if note["has_cells"]:
            if not (item := self._cells.read(note["alias"])):
                raise self.gone(generation)
            cells = unpack(item.value)
        fields = [Field(**field | {"kind": Kind(field["kind"])}) for field in note["fields"]]
        return Layout(note["alias"], fields, VectorSearch(note["search"]), note["shards"], cells)
