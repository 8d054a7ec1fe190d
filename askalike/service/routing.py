"""What a route module needs: a router, and the parameters that check the caller's key.

    router = collection_router("upkeep")

    @router.post("/maintain", **STARTS_A_JOB)
    def maintain(collection: Writable, service: TheService) -> Response:
        return service.start(collection, "maintain")  # One of `askalike.jobs.kinds.KINDS`.

A route that is a plain `def` runs in a thread, as all that call a `Collection` must.
"""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Path, Request

from askalike.collection import Collection
from askalike.jobs.journal import Job
from askalike.service.bodies import JsonRoute
from askalike.service.errors import Failure
from askalike.service.gate import NO_KEY
from askalike.service.keys import Grant
from askalike.service.state import Service
from mappings.store import check_collection_name

STARTS_A_JOB: dict[str, Any] = {"status_code": 202, "response_model": Job}
FAILURES: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": Failure, "description": "The request cannot be served as it is."},
    "5XX": {"model": Failure, "description": "The store or a model is unavailable."},
}

_Name = Annotated[str, Path(description="The collection.", examples=["help"])]


def api_router(tag: str, prefix: str = "") -> APIRouter:
    return APIRouter(prefix=prefix, tags=[tag], route_class=JsonRoute, responses=FAILURES)


def collection_router(tag: str) -> APIRouter:
    return api_router(tag, "/v1/collections/{name}")


# These are `async`, and do not depend on one another, since each hop costs every search its time.


async def service_of(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


async def grant_of(request: Request) -> Grant:
    grant: Grant | None = request.scope["grant"]
    if not grant:
        raise HTTPException(401, NO_KEY)
    return grant


async def _readable_name(request: Request, name: _Name) -> str:
    grant = await grant_of(request)
    check_collection_name(name)
    if not grant.covers(name):
        raise HTTPException(403, f"this key has no access to the collection {name!r}")
    return name


async def _writable_name(request: Request, name: _Name) -> str:
    if not (await grant_of(request)).may_write:
        raise HTTPException(403, "this key may read, but not write")
    return await _readable_name(request, name)


async def _readable(request: Request, name: _Name) -> Collection:
    return await (await service_of(request)).collection(await _readable_name(request, name))


async def _writable(request: Request, name: _Name) -> Collection:
    return await (await service_of(request)).collection(await _writable_name(request, name))


async def _creatable(request: Request, name: _Name) -> Collection:
    service = await service_of(request)
    return await service.collection(await _writable_name(request, name), must_exist=False)


TheService = Annotated[Service, Depends(service_of)]
Caller = Annotated[Grant, Depends(grant_of)]
ReadableName = Annotated[str, Depends(_readable_name)]
"""Of a collection that may not exist yet."""
Readable = Annotated[Collection, Depends(_readable)]
Writable = Annotated[Collection, Depends(_writable)]
Creatable = Annotated[Collection, Depends(_creatable)]
"""Writable, and may not exist yet."""
