"""A collection as a whole: status, export, synonyms, refits and deletion."""

from functools import partial
from typing import Literal

from fastapi import Response
from pydantic import Field

from askalike.features.upkeep import Status, checked_synonyms
from askalike.jobs.backlog import has_entries_waiting
from askalike.service.bodies import Body
from askalike.service.replies import Reply, download
from askalike.service.routing import (
    STARTS_A_JOB,
    Creatable,
    Readable,
    TheService,
    Writable,
    collection_router,
)
from indexer.writers import write_entries
from mappings.errors import ConflictError, InputError

router = collection_router("upkeep")


class Synonyms(Body):
    groups: list[list[str]] = Field(examples=[[["2FA", "two-step login"]]])


class RebuildRequest(Body):
    # Any other name would have the workers read a folder, or download a model, for the caller.
    encoder: Literal["english", "multilingual"] | None = None
    back: bool = False
    """Undo the last rebuild, keeping later writes."""


@router.get("/status", response_model=Status, include_in_schema=False)
@router.get("", response_model=Status)
def status(collection: Readable) -> Response:
    return Reply(collection.status())


@router.delete("", status_code=204)
def delete_collection(collection: Creatable, service: TheService) -> None:
    """Delete the collection, if it exists, with its decisions, models and jobs."""
    if has_entries_waiting(service.backlog.journal(collection.name)):
        raise ConflictError("a job is adding entries, and would make the collection again; wait")
    collection.destroy()


@router.get("/export", response_class=Response)
def export(
    collection: Readable,
    format: Literal["jsonl", "csv", "xlsx"] = "jsonl",
    source: str | None = None,
) -> Response:
    """Every entry, as a file that `index` reads back unchanged."""
    entries = collection.entries(source=source or None)
    return download(partial(write_entries, entries, format=format), collection.name, format)


@router.get("/synonyms", response_model=Synonyms)
def get_synonyms(collection: Readable) -> Response:
    return Reply({"groups": collection.synonyms()})


@router.put("/synonyms", **STARTS_A_JOB)
def put_synonyms(collection: Writable, body: Synonyms, service: TheService) -> Response:
    """Replace the synonym list, and encode again the texts that it changes."""
    return service.start(collection, "synonyms", groups=checked_synonyms(body.groups))


@router.post("/maintain", **STARTS_A_JOB)
def maintain(collection: Writable, service: TheService) -> Response:
    """Do whichever refits are due, ahead of the schedule."""
    return service.start(collection, "maintain")


@router.post("/rebuild", **STARTS_A_JOB)
def rebuild(
    collection: Writable, service: TheService, body: RebuildRequest | None = None
) -> Response:
    """Refit, or move to another encoder, while searches and writes go on."""
    body = body or RebuildRequest()
    if body.back and body.encoder:
        raise InputError("going back returns to the earlier encoder, so it takes no other")
    if body.back:
        return service.start(collection, "rollback", generation=collection.status().generation)
    return service.start(collection, "rebuild", encoder=body.encoder)
