"""Entries, written at once: the next search finds them."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Annotated, Any, Literal, TypeVar

from fastapi import Header, HTTPException, Path, Query, Response
from pydantic import ConfigDict, Field
from starlette.concurrency import run_in_threadpool

from askalike.collection import Collection
from askalike.service import limits
from askalike.service.bodies import Body
from askalike.service.replies import Reply
from askalike.service.routing import Creatable, Readable, TheService, Writable, collection_router
from indexer.readers.wording import text_of
from mappings.entries import Entry, Record
from mappings.errors import ConflictError, InputError, NotFoundError
from mappings.limits import ID_BYTES, check_limit

router = collection_router("entries")

Outcome = TypeVar("Outcome")

_TAG = re.compile(r'(?:W/)?"?(\d{1,20})"?', re.ASCII)
_CHANGED = "the entry is not as the request's condition says; read it again"

EntryId = Annotated[str, Path(max_length=ID_BYTES, examples=["reset"])]
IfMatch = Annotated[str | None, Header(description="Only if this is still the entry's `ETag`.")]
IfNoneMatch = Annotated[Literal["*"] | None, Header(description="Only if there is no such entry.")]


class NewEntry(Body):
    """Other keys are metadata."""

    model_config = ConfigDict(extra="allow")

    id: str | int | None = None
    question: str | None = Field(None, examples=["How do I reset my password?"])
    questions: list[str] | None = None
    """Phrasings, beside `question` or in its place."""
    answer: str | None = Field(None, examples=["Open Settings, then Security."])
    body: str | None = None
    metadata: dict[str, Any] | None = None


class AddRequest(Body):
    entries: list[NewEntry]


class DeleteRequest(Body):
    """One of the two."""

    ids: list[Annotated[str, Field(max_length=ID_BYTES)]] | None = Field(None, examples=[["reset"]])
    source: str | None = Field(None, min_length=1)


@dataclass(frozen=True, slots=True)
class Page:
    entries: Sequence[Entry]
    next: str | None
    """The `after` of the next page."""


@dataclass(frozen=True, slots=True)
class Added:
    added: int
    updated: int
    unchanged: int
    ids: Sequence[str]


@dataclass(frozen=True, slots=True)
class Deleted:
    deleted: int


@router.get("/entries", response_model=Page)
def list_entries(
    collection: Readable,
    after: Annotated[str, Query(max_length=ID_BYTES)] = "",
    limit: Annotated[int, Query(ge=1, le=limits.PAGE_ENTRIES)] = 50,
    source: str | None = None,
) -> Response:
    """A page of entries, in order of id. Every page costs the same."""
    entries = list(islice(collection.entries(source=source or None, after=after), limit + 1))
    return Reply(Page(entries[:limit], entries[limit - 1].id if entries[limit:] else None))


@router.post("/entries", response_model=Added)
async def add_entries(collection: Creatable, body: AddRequest, service: TheService) -> Response:
    """Add or replace a few entries; those without an id get one. One bad entry refuses all."""
    check_limit("the request", len(body.entries), limits.BATCH_ENTRIES, "entries")
    if not body.entries:
        raise InputError("there are no entries")
    report = await run_in_threadpool(collection.add, [dict(it) for it in body.entries])
    service.note_writes(collection, report.added + report.updated)
    return Reply(Added(report.added, report.updated, report.unchanged, report.ids))


@router.post("/delete", response_model=Deleted)
async def delete_entries(
    collection: Writable, body: DeleteRequest, service: TheService
) -> Response:
    """Delete entries by id, or all that came from a source."""
    if (body.ids is None) == (body.source is None):
        raise InputError("give either ids or source")
    check_limit("the request", len(body.ids or ()), limits.DELETED_IDS, "ids")

    def delete() -> int:
        entries = collection.entries(source=body.source) if body.source else ()
        return collection.delete(body.ids or [it.id for it in entries])

    deleted = await run_in_threadpool(delete)
    service.note_writes(collection, deleted)
    return Reply(Deleted(deleted))


@router.get("/entries/{id:path}", response_model=Entry)
def get_entry(collection: Readable, id: EntryId) -> Response:
    """An entry, with its revision as the `ETag`."""
    return _tagged(collection.record(id))


@router.put("/entries/{id:path}", response_model=Entry)
async def put_entry(
    collection: Creatable,
    id: EntryId,
    body: NewEntry,
    service: TheService,
    if_match: IfMatch = None,
    if_none_match: IfNoneMatch = None,
) -> Response:
    """Add an entry, or replace it."""
    if body.id is not None and str(body.id) != id:
        raise InputError(f"the body has the id {body.id!r}, and the path {id!r}")
    if text_of(id) != id:  # It would be stored tidied, and not be found at this address.
        raise InputError(f"the id {id!r} has spaces at its ends, or control characters")

    def put() -> Record:
        revision = 0 if if_none_match else _revision(collection, id, if_match)
        return collection.put(dict(body) | {"id": id}, if_revision=revision)

    record = await _conditionally(put)
    service.note_writes(collection)
    return _tagged(record)


@router.delete("/entries/{id:path}", status_code=204)
async def delete_entry(
    collection: Writable, id: EntryId, service: TheService, if_match: IfMatch = None
) -> None:
    def delete() -> int:
        return collection.delete(id, if_revision=_revision(collection, id, if_match))

    if not await _conditionally(delete):
        raise NotFoundError(f"there is no entry {id!r}")
    service.note_writes(collection)


async def _conditionally(write: Callable[[], Outcome]) -> Outcome:
    try:
        return await run_in_threadpool(write)
    except ConflictError:
        raise HTTPException(412, _CHANGED) from None


def _revision(collection: Collection, entry_id: str, if_match: str | None) -> int | None:
    """The current revision, if the header allows it."""
    if if_match is None:
        return None
    allowed = {int(tag[1]) for it in if_match.split(",") if (tag := _TAG.fullmatch(it.strip()))}
    with suppress(NotFoundError):
        revision = collection.record(entry_id).revision
        if revision in allowed or if_match == "*":
            return revision
    raise ConflictError(_CHANGED)


def _tagged(record: Record) -> Response:
    return Reply(record.entry, headers={"ETag": f'"{record.revision}"'})
