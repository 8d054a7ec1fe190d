"""Writes and deletions, many to a request."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from indexer.stores.engine.client import EngineClient, to_json
from indexer.stores.engine.faults import Fault
from mappings.index_bodies import Json

_Member = TypeVar("_Member")

_REQUEST_BYTES = 2_000_000
# A shard gives each request one thread, so several at once are what uses an engine's cores.
_REQUESTS_AT_ONCE = 4


def put(alias: str, document_id: str, source: Json) -> bytes:
    return _lines({"index": {"_index": alias, "_id": document_id}}, source)


def swap(alias: str, document_id: str, source: Json, seen: Json | None) -> bytes:
    """Succeeds only while the document is as a get saw it (None: absent)."""
    action = "index" if seen else "create"
    return _lines({action: {"_index": alias, "_id": document_id} | _unchanged(seen)}, source)


def update(alias: str, document_id: str, fields: Json) -> bytes:
    """Leaves the document's other fields alone, and never makes one that is gone."""
    target = {"_index": alias, "_id": document_id, "retry_on_conflict": 3}
    return _lines({"update": target}, {"doc": fields})


def delete(alias: str, document_id: str, seen: Json | None = None) -> bytes:
    return _lines({"delete": {"_index": alias, "_id": document_id} | _unchanged(seen)})


def send(
    client: EngineClient, actions: Sequence[bytes], *, refresh: bool = False
) -> list[Fault | None]:
    """For each action, why it failed. Actions on one document may run in any order."""
    requests = list(batches(actions, len, _REQUEST_BYTES))
    if len(requests) <= 1:
        return client.bulk(actions, refresh=refresh)
    with ThreadPoolExecutor(_REQUESTS_AT_ONCE) as threads:
        replies = threads.map(lambda request: client.bulk(request, refresh=refresh), requests)
        return [fault for reply in replies for fault in reply]


def batches(
    members: Iterable[_Member], weigh: Callable[[_Member], int], most: int
) -> Iterator[list[_Member]]:
    """Runs that weigh no more than `most`, unless one member alone does."""
    batch: list[_Member] = []
    total = 0
    for member in members:
        weight = weigh(member)
        if batch and total + weight > most:
            yield batch
            batch, total = [], 0
        batch.append(member)
        total += weight
    if batch:
        yield batch


def _unchanged(seen: Json | None) -> Json:
    return {"if_seq_no": seen["_seq_no"], "if_primary_term": seen["_primary_term"]} if seen else {}


def _lines(*objects: Json) -> bytes:
    return b"\n".join(map(to_json, objects)) + b"\n"
