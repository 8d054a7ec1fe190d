"""The authoritative copy of each entry."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import orjson

from indexer.stores.engine import bulk
from indexer.stores.engine.client import EngineClient
from indexer.stores.engine.faults import Fault, MissingIndexError
from indexer.stores.engine.ledger import Ledger
from mappings.entries import Record
from mappings.index_bodies import Json
from mappings.store import Counts, Match

_KIND = "record"
_STAMP = ("revision", "phrasings")


@dataclass(frozen=True, slots=True)
class Stamp:
    """A record's revision, without its content."""

    match: Match
    seen: Json
    """The reply that it came in, which a swap is conditional on."""


class Records:
    def __init__(self, client: EngineClient, ledger: Ledger) -> None:
        self._client = client
        self._ledger = ledger

    def read(self, ids: Sequence[str]) -> list[Record]:
        replies = self._ledger.get([_id(entry_id) for entry_id in ids])
        return [record_in(found) for found in replies if found]

    def stamps(self, ids: Sequence[str]) -> dict[str, Stamp]:
        replies = self._ledger.get([_id(entry_id) for entry_id in ids], _STAMP)
        return {
            entry_id: Stamp(match_in(entry_id, found), found)
            for entry_id, found in zip(ids, replies, strict=True)
            if found
        }

    def wanted(self, entry_id: str, *, stamp_only: bool) -> Json:
        """One of the `docs` of a get. `match_in` reads its reply, and `record_in` a whole one."""
        return self._ledger.wanted(_id(entry_id), _STAMP if stamp_only else ())

    def swap(self, records: Sequence[Record], stamps: dict[str, Stamp]) -> list[Fault | None]:
        """Write each record unless its entry has changed since `stamps` were read."""
        actions = []
        for record in records:
            seen = stamps[record.id].seen if record.id in stamps else None
            actions.append(bulk.swap(self._ledger.alias, _id(record.id), _source(record), seen))
        return self._ledger.write(actions)

    def scan(self, source: str | None, after: str) -> Iterator[Record]:
        conditions: list[Json] = [{"range": {"id": {"gt": after}}}] if after else []
        if source is not None:
            conditions.append({"term": {"source": source}})
        self._ledger.refresh()
        for ids in self._ledger.scan_ids(_KIND, conditions):
            # A record may have moved to another source between the search and the get.
            yield from (record for record in self.read(ids) if source in (None, record.source))

    def count(self) -> Counts:
        body = {
            "size": 0,
            "track_total_hits": True,
            "query": {"range": {"phrasings": {"gt": 0}}},
            "aggs": {"phrasings": {"sum": {"field": "phrasings"}}},
        }
        self._ledger.refresh()
        try:
            reply = self._client.request("POST", f"/{self._ledger.name}/_search", body)
        except MissingIndexError:
            return Counts(0, 0)
        phrasings = int(reply["aggregations"]["phrasings"]["value"])
        return Counts(reply["hits"]["total"]["value"], phrasings)


def record_in(found: Json) -> Record:
    return Record.from_json(orjson.dumps(found["_source"]["record"]))


def match_in(entry_id: str, found: Json) -> Match:
    """A tombstone's has no phrasings."""
    if source := found.get("_source"):
        return Match(entry_id, source["revision"], source["phrasings"])
    return Match(entry_id, found["fields"]["revision"][0], found["fields"]["phrasings"][0])


def match_of(record: Record) -> Match:
    return Match(record.id, record.revision, len(record.entry.questions) if record.entry else 0)


def _source(record: Record) -> Json:
    content = record.to_json()
    return {
        "kind": _KIND,
        "id": record.id,
        "source": record.source,
        "revision": record.revision,
        "phrasings": match_of(record).phrasings,
        "weight": len(content),
        "record": orjson.Fragment(content),
    }


def _id(entry_id: str) -> str:
    return f"{_KIND}:{entry_id}"
