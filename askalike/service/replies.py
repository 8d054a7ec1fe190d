"""Replies. A route's `response_model` only documents it: nothing is validated on the way out."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from typing import Any, BinaryIO, cast

import orjson
from fastapi import Response
from fastapi.responses import StreamingResponse

from askalike.jobs.journal import Job

_MEDIA_TYPES = {
    "jsonl": "application/x-ndjson",
    "csv": "text/csv",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}
_CHUNK_BYTES = 1 << 20


class Reply(Response):
    """JSON, from dataclasses or plain values."""

    media_type = "application/json"

    def render(self, content: Any) -> bytes:
        return orjson.dumps(content, option=orjson.OPT_SERIALIZE_NUMPY)


def accepted(collection: str, job: Job) -> Reply:
    return Reply(job, 202, {"Location": f"/v1/collections/{collection}/jobs/{job.id}"})


def download(write: Callable[[BinaryIO], object], name: str, format: str) -> Response:
    """Written whole before it is sent, so that a failure is an error and not a shorter file."""
    with ExitStack() as stack:
        file = cast("BinaryIO", stack.enter_context(tempfile.TemporaryFile()))
        write(file)
        headers = {
            "Content-Length": str(file.tell()),
            "Content-Disposition": f'attachment; filename="{name}.{format}"',
        }
        stack.pop_all()
    return StreamingResponse(_chunks(file), headers=headers, media_type=_MEDIA_TYPES[format])


def _chunks(file: BinaryIO) -> Iterator[bytes]:
    with file:
        file.seek(0)
        yield from iter(partial(file.read, _CHUNK_BYTES), b"")
