"""Replies. A route's `response_model` only documents it: nothing is validated on the way out."""

from typing import Any

import orjson
from fastapi import Response

from askalike.jobs.journal import Job


class Reply(Response):
    """JSON, from dataclasses or plain values."""

    media_type = "application/json"

    def render(self, content: Any) -> bytes:
        return orjson.dumps(content, option=orjson.OPT_SERIALIZE_NUMPY)


def accepted(collection: str, job: Job) -> Reply:
    return Reply(job, 202, {"Location": f"/v1/collections/{collection}/jobs/{job.id}"})
