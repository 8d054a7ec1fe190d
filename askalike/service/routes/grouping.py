"""Duplicates, clusters and gaps. A POST starts a run, and a GET reads the last one."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Annotated, Literal, TypeVar

import orjson
from fastapi import Depends, HTTPException, Query, Response
from pydantic import Field

from askalike.collection import Collection
from askalike.features.searching import checked_question
from askalike.service import limits
from askalike.service.bodies import Body
from askalike.service.keys import Grant
from askalike.service.replies import Reply, download
from askalike.service.routes.ingest import Upload, raw_body
from askalike.service.routing import (
    STARTS_A_JOB,
    Caller,
    Readable,
    TheService,
    Writable,
    collection_router,
)
from indexer.grouping.results import (
    Cluster,
    DuplicateGroup,
    DuplicatePair,
    Gap,
    Member,
    Page,
    every,
)
from indexer.grouping.tables import Table, clusters_table, gaps_table, groups_table, pairs_table
from indexer.readers import Input, read_queries
from indexer.writers import write_entries, write_table
from mappings.errors import InputError
from mappings.limits import CLUSTERS, HITS, check_limit
from mappings.store import check_collection_name

router = collection_router("grouping")

Item = TypeVar("Item")
Offset = Annotated[int, Query(ge=0, lt=2**31, description="The `next` of the page before.")]
Limit = Annotated[int, Query(ge=1, le=HITS)]
Threshold = Annotated[float | None, Field(gt=0, le=1)]
Filename = Annotated[str, Query(min_length=1, max_length=255, examples=["searches.txt"])]

_QUERY_FILE = raw_body(
    "application/octet-stream", {"type": "string", "format": "binary"}, "Can I bring my dog?\n"
)


class _Listing:
    def __init__(
        self,
        offset: Offset = 0,
        limit: Limit = 50,
        format: Annotated[
            Literal["json", "csv"], Query(description="A CSV file has every page.")
        ] = "json",
    ) -> None:
        self._offset, self._limit, self._format = offset, limit, format

    def reply(
        self, name: str, read: Callable[..., Page[Item]], table: Callable[[Iterable[Item]], Table]
    ) -> Response:
        if self._format == "csv":
            return download(partial(write_table, *table(every(read))), name, "csv")
        return Reply(read(offset=self._offset, limit=self._limit))


Listing = Annotated[_Listing, Depends()]


class DuplicatesRequest(Body):
    threshold: Threshold = None
    """The least probability that groups two entries. It holds for later runs too."""
    full: bool = False
    """Compare every entry, not only those that changed."""


class MatchRequest(Body):
    against: str = Field(examples=["forum"])
    threshold: Threshold = None


class RulingRequest(Body):
    a: str = Field(examples=["reset"])
    b: str = Field(examples=["forgot"])
    same: bool


class ClusterRequest(Body):
    k: int | None = Field(default=None, ge=0, le=CLUSTERS)
    """How many clusters; 0 for any number. It holds for later runs too."""
    refit: bool = False


class GapsRequest(Body):
    queries: list[str] | None = None
    forum: str | None = None
    """A collection whose questions are the queries."""
    min_count: int = Field(default=2, ge=1, lt=2**31)


class UnansweredRequest(Body):
    query: str


@router.post("/duplicates", **STARTS_A_JOB)
def find_duplicates(
    collection: Writable, service: TheService, body: DuplicatesRequest | None = None
) -> Response:
    """Bring the groups up to date with the entries and the rulings."""
    return service.start(collection, "duplicates", **vars(body or DuplicatesRequest()))


@router.get("/duplicates", response_model=Page[DuplicateGroup])
def duplicates(collection: Readable, listing: Listing) -> Response:
    """The groups, the largest first."""
    name = f"{collection.name}-duplicates"
    return listing.reply(name, collection.stored_duplicates, groups_table)


@router.get("/duplicates/review", response_model=Page[DuplicatePair])
def review_queue(collection: Readable, listing: Listing) -> Response:
    """The pairs that await a ruling, the least certain first."""
    return listing.reply(f"{collection.name}-review", collection.review_queue, pairs_table)


@router.get("/duplicates/export", response_class=Response)
def export_deduplicated(
    collection: Readable,
    format: Literal["jsonl", "csv", "xlsx"] = "jsonl",
    drop_answers: bool = False,
) -> Response:
    """Every entry, with each group folded into its canonical entry."""
    entries = collection.deduplicated(drop_answers=drop_answers)
    name = f"{collection.name}-deduplicated"
    return download(partial(write_entries, entries, format=format), name, format)


@router.post("/duplicates/match", **STARTS_A_JOB)
def match(
    collection: Writable, body: MatchRequest, service: TheService, caller: Caller
) -> Response:
    """Find the entries that another collection already has. The job's result lists them."""
    _check_other(body.against, collection, caller)
    return service.start(collection, "match", **vars(body))


@router.post("/rulings", status_code=204)
def rule(collection: Writable, body: RulingRequest) -> None:
    """The pair leaves the queue at once, and the groups follow at the next run."""
    collection.rule(body.a, body.b, same=body.same)


@router.delete("/rulings", status_code=204)
def withdraw_ruling(collection: Writable, a: str, b: str) -> None:
    collection.withdraw_ruling(a, b)


@router.post("/clusters", **STARTS_A_JOB)
def find_clusters(
    collection: Writable, service: TheService, body: ClusterRequest | None = None
) -> Response:
    """Cluster now, ahead of the schedule."""
    return service.start(collection, "cluster", **vars(body or ClusterRequest()))


@router.get("/clusters", response_model=Page[Cluster])
def clusters(collection: Readable, listing: Listing) -> Response:
    """The clusters, the largest first."""
    table = partial(clusters_table, members=partial(every, collection.cluster_members))
    return listing.reply(f"{collection.name}-clusters", collection.stored_clusters, table)


@router.get("/clusters/{cluster}", response_model=Page[Member])
def cluster_members(
    collection: Readable, cluster: int, offset: Offset = 0, limit: Limit = 50
) -> Response:
    """A cluster's entries, the most central first."""
    return Reply(collection.cluster_members(cluster, offset=offset, limit=limit))


@router.post("/gaps", **STARTS_A_JOB)
def find_gaps(
    collection: Writable, service: TheService, caller: Caller, body: GapsRequest | None = None
) -> Response:
    """From `queries` or a `forum`; with neither, from the recorded queries and those still open."""
    body = body or GapsRequest()
    if body.forum is not None:
        if body.queries is not None:
            raise InputError("give queries or a forum, but not both")
        _check_other(body.forum, collection, caller)
    queries = body.queries and [checked_question(it) for it in body.queries if it.strip()]
    data = orjson.dumps(queries)
    return service.start(collection, "gaps", data, forum=body.forum, min_count=body.min_count)


@router.post("/gaps/file", openapi_extra=_QUERY_FILE, **STARTS_A_JOB)
def find_gaps_in_file(
    collection: Writable, filename: Filename, upload: Upload, service: TheService
) -> Response:
    """From a file of queries, in any format that `askalike gaps --queries` reads."""
    listed = bytearray()  # Measured as it grows, since the file may be compressed.
    for query in read_queries(Input.of_bytes(filename, upload)):
        listed += orjson.dumps(checked_question(query.text)) + b","
        check_limit("the list of queries", len(listed) + 1, limits.UPLOAD_BYTES, "bytes")
    if not listed:
        raise InputError(f"{filename} has no queries")
    return service.start(collection, "gaps", b"[%b]" % bytes(listed[:-1]))


@router.get("/gaps", response_model=Page[Gap])
def gaps(collection: Writable, listing: Listing) -> Response:
    """The gaps, the commonest first. They quote people's queries, so a read key is not enough."""
    return listing.reply(f"{collection.name}-gaps", collection.stored_gaps, gaps_table)


@router.delete("/gaps/{gap}", status_code=204)
def close_gap(collection: Writable, gap: str) -> None:
    """Take a gap off the list, and forget its queries."""
    collection.close_gap(gap)


@router.delete("/gaps", status_code=204)
def forget_queries(collection: Writable) -> None:
    """Erase the recorded queries and the stored gaps."""
    collection.forget_queries()


@router.post("/unanswered", status_code=204)
def record_unanswered(collection: Writable, body: UnansweredRequest) -> None:
    """Count a query for the next search for gaps."""
    collection.record_unanswered(body.query)


def _check_other(name: str, collection: Collection, caller: Grant) -> None:
    check_collection_name(name)
    if not caller.covers(name):
        raise HTTPException(403, f"this key has no access to the collection {name!r}")
    if name == collection.name:
        raise InputError(f"name a collection other than {name!r}")
