"""Gives documents their cluster as they are written."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from cachetools import LRUCache, cached

from indexer.catalog import Catalog
from indexer.grouping.snapshot import Snapshot
from ingest_plugins.pipeline import Earlier
from mappings.entries import Record
from mappings.errors import NotFoundError
from mappings.fields import Document, Terms
from mappings.manifest import Generation, Manifest
from mappings.memberships import cluster_facets, member_facets, with_cluster_facets
from mappings.store import Indexed

if TYPE_CHECKING:
    from indexer.grouping.centres import Centres

Made = list[list[Document]]
"""For each record."""


def placed(
    catalog: Catalog,
    manifest: Manifest,
    generation: Generation,
    records: Sequence[Record],
    made: Made,
) -> Made:
    """In the nearest of the published clusters. If those cannot serve, the next run places them."""
    if manifest.clustering:
        from indexer.grouping.centres import basis_of

        with suppress(NotFoundError):  # A run has just replaced them.
            centres = load_centres(catalog, manifest.clustering.model)
            if centres.basis == basis_of(generation):
                live = [Indexed(*it) for it in zip(records, made, strict=True) if it[1]]
                ids = iter(centres.ids_at(centres.nearest(Snapshot.of(live, generation))[0]))
                return [it and _with(it, member_facets(next(ids))) for it in made]
    return made


def carried_over(earlier: Earlier | None, made: Made) -> Made:
    """In the clusters that the same entries have in the generation before."""
    facets = {it.record.id: it.documents[0].facets for it in earlier.indexed} if earlier else {}
    return [_with(it, cluster_facets(facets.get(it[0].entry_id, ()))) for it in made]


@cached(LRUCache(16), key=lambda _, blob: blob, lock=threading.Lock())
def load_centres(catalog: Catalog, blob: str) -> "Centres":
    from indexer.grouping.centres import Centres

    return Centres.from_bytes(catalog.read_blob(blob))


def _with(documents: list[Document], own: Terms) -> list[Document]:
    if not own:
        return documents
    return [replace(it, facets=with_cluster_facets(it.facets, own)) for it in documents]
