"""A collection's indices: their names, their mark of ownership, and reading them in order.

askalike changes an index only if its `_meta` holds the mark with that index's own name, and
writes only through an alias that was made together with the index.
"""

import contextlib
from collections.abc import Iterator, Sequence

from indexer.stores.engine.client import EngineClient
from indexer.stores.engine.faults import MissingIndexError, RefusedError, fault_in
from mappings.errors import ConflictError
from mappings.index_bodies import Json

PREFIX = "askalike."  # No collection has a dot in its name, so names made with dots never clash.
_MARK = "askalike"
_PAGE = 2_000


class Indices:
    def __init__(self, client: EngineClient) -> None:
        self._client = client

    def owned(self, pattern: str) -> dict[str, Json]:
        """What askalike noted in each of its own indices that match, by name."""
        return {name: note for name, note in self._notes(pattern).items() if note}

    def claim(self, name: str) -> dict[str, Json]:
        """As `owned`, for a name that must not stand for anyone else's index."""
        notes = self._notes(name)
        if foreign := [index for index, note in notes.items() if not note]:
            raise ConflictError(
                f"the name {name} is taken by the index {foreign[0]}, which askalike did not "
                "create; choose another name for the collection"
            )
        return notes

    def create(self, name: str, alias: str, body: Json, note: Json) -> None:
        """Make an index, unless askalike has made it already."""
        mappings = body["mappings"] | {"_meta": {_MARK: note | {"index": name}}}
        try:
            self._client.request(
                "PUT", f"/{name}", body | {"mappings": mappings, "aliases": {alias: {}}}
            )
        except RefusedError:
            self.claim(alias)
            if not self.claim(name):
                raise

    def drop(self, pattern: str) -> None:
        for name in self.owned(pattern):
            with contextlib.suppress(MissingIndexError):
                self._client.request("DELETE", f"/{name}")

    def point(self, alias: str, name: str) -> None:
        """Move an alias to this index in one step."""
        actions = [{"remove": {"index": old, "alias": alias}} for old in self.claim(alias)]
        actions.append({"add": {"index": name, "alias": alias}})
        self._client.request("POST", "/_aliases", {"actions": actions})

    def refresh(self, name: str) -> None:
        try:
            self._client.request("POST", f"/{name}/_refresh")
        except RefusedError as error:
            # A reader who may not refresh still sees what the engine has refreshed by itself.
            if not error.fault.is_missing_index and error.fault.status != 403:
                raise

    def found(self, reply: Json) -> Json | None:
        """The reply to a get, or None if the document or its index is absent."""
        if (fault := fault_in(reply)) and not fault.is_missing_index:
            raise self._client.refusal(fault)
        return reply if reply.get("found") else None

    def walk(self, name: str, query: Json, order: Sequence[str], column: str) -> Iterator[Json]:
        """Hits with their `sort` values and one more column, and no source.

        Each page starts after the last hit of the one before, which needs no point in time: a
        caller may take hours, and `order` is unique and never changes for a document.
        """
        body = {
            "query": query,
            "sort": order,
            "size": _PAGE,
            "stored_fields": "_none_",
            "docvalue_fields": [column],
            "track_total_hits": False,
        }
        while True:
            hits = self._client.request("POST", f"/{name}/_search", body)["hits"]["hits"]
            yield from hits
            if len(hits) < _PAGE:
                return
            body["search_after"] = hits[-1]["sort"]

    def _notes(self, pattern: str) -> dict[str, Json]:
        """By index; empty for one that is not askalike's."""
        try:
            reply = self._client.request("GET", f"/{pattern}/_mapping")
        except MissingIndexError:
            return {}
        marks = {
            name: index["mappings"].get("_meta", {}).get(_MARK) for name, index in reply.items()
        }
        # A clone or a restored copy has the mark too, but under another name.
        return {
            name: mark if isinstance(mark, dict) and mark.get("index") == name else {}
            for name, mark in marks.items()
        }
