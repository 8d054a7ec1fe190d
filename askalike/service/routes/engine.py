"""`_search` in the engines' own shape. Nothing of a request is passed on to the cluster."""

import time
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Any

from fastapi import APIRouter, Request, Response

from askalike.results import Hit
from askalike.service import limits
from askalike.service.bodies import parse_json, read_body
from askalike.service.engine_query import Json, Projection, parse_search
from askalike.service.replies import Reply
from askalike.service.routing import Readable, TheService

router = APIRouter(
    tags=["engine clients"], responses={"4XX": {"description": "An error in the engines' shape."}}
)

_EXAMPLE = {
    "query": {
        "bool": {
            "must": {"match": {"question": "I forgot my password"}},
            "filter": {"term": {"metadata.product": "cards"}},
        }
    },
    "size": 3,
}
_BODY = {"content": {"application/json": {"schema": {"type": "object"}, "example": _EXAMPLE}}}


@router.get("/{name}/_search", include_in_schema=False)
@router.post("/{name}/_search", openapi_extra={"requestBody": _BODY})
async def engine_search(collection: Readable, request: Request, service: TheService) -> Response:
    """A search as OpenSearch and Elasticsearch take and answer it, with the `verdict` added."""
    started = time.perf_counter()
    body = parse_json(await read_body(request, limits.BODY_BYTES) or b"{}")
    query = parse_search(body, request.query_params)
    # From the first hit, since `total` and `max_score` speak of those before the page too.
    end = query.start + query.size
    options = {"top": max(end, 1), "filter": query.filter, "precision": query.precision}
    result = await service.batcher.search(collection, query.text, **options)
    hits = [hit for hit in result.hits if hit.score >= query.min_score]
    return Reply(
        {
            "took": round(1000 * (time.perf_counter() - started)),
            "timed_out": False,
            "_shards": {"total": 1, "successful": 1, "skipped": 0, "failed": 0},
            "hits": {
                "total": {
                    "value": len(hits),
                    "relation": "eq" if len(hits) < max(end, 1) else "gte",
                },
                "max_score": hits[0].score if hits else None,
                "hits": [_hit(collection.name, it, query.source) for it in hits[query.start : end]],
            },
            "verdict": result.verdict,
        }
    )


def _hit(index: str, hit: Hit, projection: Projection | None) -> Json:
    reply: dict[str, Any] = {"_index": index, "_id": hit.id, "_score": hit.score}
    if projection:
        body = {"body": hit.body} if hit.body else {}
        source = {"question": hit.question, "answer": hit.answer, **body, "metadata": hit.metadata}
        reply["_source"] = _projected(source, "", projection)
    return reply


def _projected(source: Json, prefix: str, projection: Projection) -> Json:
    kept = {}
    for key, value in source.items():
        path = prefix + key
        if _matches(path, projection.excludes):
            continue
        is_wanted = not projection.includes or _matches(path, projection.includes)
        if isinstance(value, Mapping):
            inner = Projection(excludes=projection.excludes) if is_wanted else projection
            value = _projected(value, f"{path}.", inner)
            is_wanted = is_wanted or bool(value)
        if is_wanted:
            kept[key] = value
    return kept


def _matches(path: str, patterns: Sequence[str]) -> bool:
    return any(fnmatchcase(path, pattern) for pattern in patterns)
