"""The searchable documents of each generation: writing, scanning and retrieving them."""

import contextlib
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import TypeVar

from indexer.stores.engine import bulk
from indexer.stores.engine.client import EngineClient
from indexer.stores.engine.faults import MissingIndexError
from indexer.stores.engine.generations import Generations, Layout
from indexer.stores.engine.indices import Indices
from indexer.stores.engine.queries import ORDER, ranking_in, searches_for
from indexer.stores.engine.sources import (
    by_revision,
    documents_in,
    flaw_in,
    key_of,
    match_of_key,
    sources_of,
)
from mappings.errors import NotFoundError
from mappings.fields import Document, Terms
from mappings.filters import Clause
from mappings.index_bodies import Json
from mappings.store import Match, Probe

_Result = TypeVar("_Result")

_PHRASINGS_A_GET = 2_000


class Documents:
    """Each method raises `NotFoundError` if the generation is gone, unless it says otherwise."""

    def __init__(self, client: EngineClient, generations: Generations) -> None:
        self._client = client
        self._generations = generations
        self._indices = Indices(client)

    def write(
        self, generation: str, documents: Iterable[Document], *, refresh: bool
    ) -> dict[str, str]:
        """The reason for each entry that was rejected, by id."""
        revisions = by_revision(documents)

        def write(layout: Layout) -> dict[str, str]:
            flaws = {match: flaw_in(layout, revision) for match, revision in revisions.items()}
            sound = {match: revisions[match] for match, flaw in flaws.items() if not flaw}
            actions = [bulk.put(layout.alias, s["key"], s) for s in sources_of(layout, sound)]
            flaws |= zip(sound, self._send(actions, refresh), strict=True)
            return {match.entry_id: flaw for match, flaw in flaws.items() if flaw}

        return self._in(generation, write) if revisions else {}

    def delete(self, generation: str, matches: Sequence[Match], *, refresh: bool) -> dict[str, str]:
        """As `write`. The documents of a generation that is gone are deleted already."""

        def delete(layout: Layout) -> dict[str, str]:
            reasons = self._send([bulk.delete(layout.alias, key_of(m)) for m in matches], refresh)
            return {
                m.entry_id: reason for m, reason in zip(matches, reasons, strict=True) if reason
            }

        with contextlib.suppress(NotFoundError):
            return self._in(generation, delete) if matches else {}
        return {}

    def replace_facets(self, generation: str, facets: Mapping[Match, Terms]) -> None:
        def replace(layout: Layout) -> None:
            actions = [
                bulk.update(layout.alias, key_of(match), {"facets": new})
                for match, new in facets.items()
            ]
            for fault in filter(None, bulk.send(self._client, actions)):
                if "document_missing_exception" not in fault.types:
                    raise self._client.refusal(fault)

        if facets:
            self._in(generation, replace)

    def get(
        self, generation: str, matches: Sequence[Match], also: Sequence[Json]
    ) -> tuple[dict[Match, list[Document]], list[Json]]:
        """The documents of those matches that have any, and the replies to other gets."""

        def get(layout: Layout) -> tuple[dict[Match, list[Document]], list[Json]]:
            replies = self._client.get([*also, *_wanted(layout, matches)])
            found = zip(matches, map(self._client.checked, replies[len(also) :]), strict=True)
            documents = {
                match: documents_in(reply["_source"], layout, None)
                for match, reply in found
                if reply["found"]
            }
            return documents, replies[: len(also)]

        return self._in(generation, get)

    def scan(self, generation: str, fields: Collection[str]) -> Iterator[Document]:
        self._generations.forget(generation)  # A scan cannot start again half way.
        layout = self._generations.layout(generation)
        self._indices.refresh(layout.alias)
        hits = self._indices.walk(layout.alias, {"match_all": {}}, ORDER, "key")
        matches = (match_of_key(hit["fields"]["key"][0]) for hit in hits)
        try:
            for batch in bulk.batches(matches, lambda match: match.phrasings, _PHRASINGS_A_GET):
                for reply in map(self._client.checked, self._client.get(_wanted(layout, batch))):
                    if reply["found"]:
                        yield from documents_in(reply["_source"], layout, fields)
        except MissingIndexError:
            raise self._generations.gone(generation) from None

    def rank(
        self,
        generation: str,
        probes: Sequence[Probe | None],
        clauses: Sequence[Clause],
        limit: int,
        also: tuple[Json, Json],
    ) -> tuple[list[list[Match]], Json]:
        """The ranking for each probe, and the reply to one other search."""

        def rank(layout: Layout) -> tuple[list[list[Match]], Json]:
            plans = [searches_for(layout, probe, clauses, limit, scan=False) for probe in probes]
            *replies, (other,) = self._search([*plans, [also]])
            rankings = [ranking_in(each, limit) for each in replies]
            # Cells come up short only in a generation far smaller than it was made for.
            short = [
                number
                for number, probe in enumerate(probes)
                if probe and probe.field.name in layout.cells
                if not clauses and len(rankings[number]) < limit
            ]
            plans = [searches_for(layout, probes[n], clauses, limit, scan=True) for n in short]
            for number, each in zip(short, self._search(plans), strict=True):
                rankings[number] = ranking_in(each, limit)
            return rankings, other

        return self._in(generation, rank)

    def _search(self, plans: Sequence[Sequence[tuple[Json, Json]]]) -> list[list[Json]]:
        replies = iter(self._client.search([search for plan in plans for search in plan]))
        return [[self._client.checked(next(replies)) for _ in plan] for plan in plans]

    def _send(self, actions: Sequence[bytes], refresh: bool) -> list[str | None]:
        faults = bulk.send(self._client, actions, refresh=refresh)
        for fault in filter(None, faults):
            if fault.is_missing_index:
                raise self._client.refusal(fault)
        return [fault.reason if fault else None for fault in faults]

    def _in(self, generation: str, work: Callable[[Layout], _Result]) -> _Result:
        """The layout in hand may be that of an earlier generation of the same name."""
        for _ in range(2):
            try:
                return work(self._generations.layout(generation))
            except MissingIndexError:
                self._generations.forget(generation)
        raise self._generations.gone(generation)


def _wanted(layout: Layout, matches: Iterable[Match]) -> list[Json]:
    return [{"_index": layout.alias, "_id": key_of(match)} for match in matches]
