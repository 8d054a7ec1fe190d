"""Searching, comparing and feedback."""

from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Request, Response
from pydantic import Field
from starlette.background import BackgroundTask
from starlette.concurrency import run_in_threadpool

from askalike.features.asking import Asked
from askalike.results import SearchResult
from askalike.service import limits, metrics
from askalike.service.bodies import Body
from askalike.service.replies import Reply
from askalike.service.routing import Readable, TheService, Writable, collection_router, service_of
from mappings.limits import HITS, check_limit
from rescorer.app import PairRequest
from rescorer.comparer import Comparison

router = collection_router("search")

Filter = Annotated[
    dict[str, Any] | None,
    Field(
        description="Metadata keys, each with a value, a list of values, or a range.",
        examples=[{"product": "cards", "updated": {"gte": "2025-01-01"}}],
    ),
]
Question = Annotated[str, Field(examples=["I forgot my password"])]


class SearchOptions(Body):
    top: int = Field(5, ge=0)
    offset: int = Field(0, ge=0, le=HITS)
    filter: Filter = None
    precision: float | None = Field(None, ge=0.5, le=1)
    """The share of `answer` verdicts that should be right."""
    explain: bool = False
    collapse: bool = False
    """Show one hit for each group of duplicates."""


class SearchRequest(SearchOptions):
    query: Question
    record: bool = True
    """False for a half-typed query, which a service that records unanswered ones should not."""


class BatchRequest(SearchOptions):
    queries: list[Question]


class AskedRequest(Body):
    question: Question
    top: int = Field(5, ge=0, le=100)
    filter: Filter = None
    exclude: str | None = None
    """The id of the entry that is being edited."""


class FeedbackRequest(Body):
    query: Question
    id: str = Field(examples=["reset"])
    right: bool = True


@dataclass(frozen=True, slots=True)
class Results:
    results: list[SearchResult]


@router.post("/search", response_model=SearchResult)
async def search(collection: Readable, body: SearchRequest, request: Request) -> Response:
    """The best entries for a question, and whether the first can be trusted."""
    service = await service_of(request)
    options = vars(body).copy()
    is_recorded = options.pop("record") and service.own.record_unanswered
    reply = Reply(result := await service.batcher.search(collection, **options))
    if is_recorded and result.verdict != "answer":
        reply.background = BackgroundTask(collection.record_unanswered, result.query)
    return reply


@router.post("/search/batch", response_model=Results)
def search_batch(collection: Readable, body: BatchRequest) -> Response:
    """A search for each query, in order."""
    check_limit("the batch", len(body.queries), limits.BATCH_QUERIES, "queries")
    check_limit("the batch", len(body.queries) * min(body.top, HITS), limits.BATCH_HITS, "hits")
    results = list(collection.search_many(**vars(body)))
    metrics.count_verdicts(results)
    return Reply(Results(results))


@router.post("/asked", response_model=Asked)
def asked(collection: Readable, body: AskedRequest) -> Response:
    """Has this been asked? The entries most likely to be a draft question's duplicates."""
    return Reply(collection.asked(**vars(body)))


@router.post("/compare", response_model=Comparison)
def compare_in_collection(collection: Readable, body: PairRequest) -> Response:
    """Do two texts ask the same thing, by the collection's synonyms and trained model?"""
    return Reply(collection.compare(body.a, body.b))


@router.post("/feedback", status_code=204)
async def feedback(collection: Writable, body: FeedbackRequest, service: TheService) -> None:
    """Record that an entry answers a query, or does not. It counts from the next refit."""
    await run_in_threadpool(collection.feedback, body.query, body.id, right=body.right)
    service.note_writes(collection)
