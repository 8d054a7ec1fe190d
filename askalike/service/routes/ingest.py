"""Files and bulks of entries, which are written by jobs, and the progress of any job."""

from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from itertools import islice
from typing import Annotated, Any

from fastapi import Depends, HTTPException, Query, Request, Response
from pydantic import Field

from askalike.jobs.journal import Job, Journal
from askalike.jobs.kinds import summary_of
from askalike.service import limits
from askalike.service.bodies import Body, parse_json, read_body
from askalike.service.keys import Grant
from askalike.service.replies import Reply, accepted
from askalike.service.routing import (
    STARTS_A_JOB,
    Caller,
    Creatable,
    ReadableName,
    TheService,
    collection_router,
)
from indexer.readers import Input, ReadOptions, read_entries
from mappings.entries import Row
from mappings.errors import ConflictError, InputError, NotFoundError
from mappings.limits import check_limit

router = collection_router("ingest")

_PREVIEWED = 10
_READ_OPTIONS = {field.name for field in fields(ReadOptions)}


def raw_body(media_type: str, schema: Mapping[str, Any], example: object) -> dict[str, Any]:
    """Documents a body that the route reads itself."""
    content = {media_type: {"schema": schema, "example": example}}
    return {"requestBody": {"required": True, "content": content}}


_FILE = raw_body(
    "application/octet-stream",
    {"type": "string", "format": "binary"},
    "question,answer\nHow do I reset my password?,Open Settings.\n",
)
_BULK = raw_body(
    "application/json",
    {"$ref": "#/components/schemas/AddRequest"},
    {"entries": [{"id": "reset", "question": "How do I reset my password?"}]},
)


class FileOptions(Body):
    """As the flags of `askalike index`."""

    filename: str = Field(min_length=1, max_length=255, examples=["faq.csv"])
    """Its ending tells the format, and it is the entries' source unless another is given."""
    source: str | None = Field(None, max_length=255)
    prune: bool = False
    force: bool = False
    overwrite: bool = False
    format: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    sheet: str | None = None
    header: bool | None = None
    question_column: str | None = None
    answer_column: str | None = None
    body_column: str | None = None
    id_column: str | None = None
    accept_access_lists: bool = False

    @property
    def reading(self) -> dict[str, Any]:
        return self.model_dump(include=_READ_OPTIONS)

    @property
    def policy(self) -> dict[str, Any]:
        return self.model_dump(exclude={"filename", *_READ_OPTIONS})


@dataclass(frozen=True, slots=True)
class Preview:
    understood: str
    """The format, the encoding, and which column is what."""
    rows: Sequence[Row]
    """The first few."""
    result: Mapping[str, Any] | None
    """What indexing would report."""
    refusal: str | None
    """Why indexing would write nothing."""


@dataclass(frozen=True, slots=True)
class Jobs:
    jobs: Sequence[Job]


async def _upload(request: Request, _: Creatable, service: TheService) -> AsyncIterator[bytes]:
    """Read only for a key that may write, and only a few at once."""
    if request.headers.get("content-type", "").startswith("multipart/"):
        raise HTTPException(415, "send the file itself as the body, as `curl --data-binary` does")
    if service.uploads.locked():
        raise HTTPException(429, "the service is busy with other uploads; try again shortly")
    async with service.uploads:
        yield await read_body(request, limits.UPLOAD_BYTES)


Upload = Annotated[bytes, Depends(_upload, scope="function")]
Options = Annotated[FileOptions, Query()]


@router.post("/bulk", openapi_extra=_BULK, **STARTS_A_JOB)
def add_in_bulk(collection: Creatable, upload: Upload, service: TheService) -> Response:
    """Add or replace many entries, shared out among the workers. A bad entry fails alone."""
    match parse_json(upload):
        case {"entries": list(entries), **others} if not others:
            check_limit("the bulk", len(entries), limits.BULK_ENTRIES, "entries")
            job = service.backlog.submit_entries(collection.name, entries)
            return accepted(collection.name, job)
    raise InputError('the body must be {"entries": [...]}')


@router.post("/index", openapi_extra=_FILE, **STARTS_A_JOB)
def index_file(
    collection: Creatable, options: Options, upload: Upload, service: TheService
) -> Response:
    """Bring the collection into step with a file, in any format that `askalike index` reads."""
    # A file that cannot be understood is refused now, not by its job.
    read_entries(Input.of_bytes(options.filename, upload), ReadOptions(**options.reading))
    arguments = {"filename": options.filename, "options": options.reading, **options.policy}
    return service.start(collection, "index", upload, **arguments)


@router.post("/index/preview", openapi_extra=_FILE, response_model=Preview)
def preview_file(collection: Creatable, options: Options, upload: Upload) -> Response:
    """How a file is understood, and what indexing it would do. Nothing is written."""
    file, reading = Input.of_bytes(options.filename, upload), ReadOptions(**options.reading)
    found = read_entries(file, reading)
    rows = list(islice((it for it in found.rows if isinstance(it, Row)), _PREVIEWED))
    try:
        report = collection.index(file, options=reading, dry_run=True, **options.policy)
    except (InputError, ConflictError) as error:
        return Reply(Preview(found.understood, rows, None, str(error)))
    return Reply(Preview(found.understood, rows, summary_of(report), None))


@router.get("/jobs", response_model=Jobs)
def list_jobs(
    name: ReadableName,
    caller: Caller,
    service: TheService,
    limit: Annotated[int, Query(ge=1, le=100)] = 20,
) -> Response:
    """The collection's latest jobs, newest first."""
    journal, jobs = service.backlog.journal(name), []
    for job_id in journal.job_ids()[:limit]:
        with suppress(NotFoundError):
            jobs.append(_as_seen_by(caller, journal, job_id))
    return Reply(Jobs(jobs))


@router.get("/jobs/{id}", response_model=Job)
def get_job(name: ReadableName, id: str, caller: Caller, service: TheService) -> Response:
    return Reply(_as_seen_by(caller, service.backlog.journal(name), id))


def _as_seen_by(caller: Grant, journal: Journal, job_id: str) -> Job:
    """A match's result names entries of another collection, which the key may not open."""
    job = journal.job(job_id)
    if job.kind != "match":
        return job
    order = journal.order(job_id)
    return job if order and caller.covers(order.arguments["against"]) else replace(job, result={})
