"""The service itself: probes, metrics, and what the caller's key opens."""

import logging
from dataclasses import dataclass
from typing import Literal

from fastapi import HTTPException, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST

from askalike.service import metrics
from askalike.service.keys import Grant
from askalike.service.replies import Reply
from askalike.service.routing import Caller, TheService, api_router
from mappings.errors import NotReadyError, StoreError

logger = logging.getLogger("askalike.service")

router = api_router("service")


@dataclass(frozen=True, slots=True)
class Health:
    status: Literal["ok"] = "ok"


@dataclass(frozen=True, slots=True)
class Access:
    key_needed: bool
    access: Literal["none", "read", "write"]
    collections: list[str] | None
    """Those that the key is limited to."""
    default_collection: str | None


@dataclass(frozen=True, slots=True)
class Collections:
    collections: list[str]


@router.get("/health", response_model=Health)
async def health() -> Response:
    """The process is alive. Needs no key."""
    return Reply(Health())


@router.get("/ready", response_model=Health)
async def ready(service: TheService) -> Response:
    """The store answers, and the default collection, if it exists, is loaded. Needs no key."""
    try:
        await service.check_ready()
    except (StoreError, NotReadyError) as error:  # Their messages are not for strangers.
        logger.warning("Not ready: %s", error)
        missing = "the store" if isinstance(error, StoreError) else "a model"
        raise HTTPException(503, f"{missing} is unavailable; the service's log says why") from None
    return Reply(Health())


@router.get("/metrics", response_class=Response)
def prometheus_metrics(_: Caller) -> Response:
    return Response(metrics.exposition(), media_type=CONTENT_TYPE_LATEST)


@router.get("/v1/access", response_model=Access)
async def access(request: Request, service: TheService) -> Response:
    """Whether the service needs a key, and what the one that was sent allows. Needs no key."""
    grant: Grant | None = request.scope["grant"]
    if not grant:
        return Reply(Access(True, "none", [], None))
    default = service.default.name
    return Reply(
        Access(
            key_needed=not service.keyring.is_empty,
            access="write" if grant.may_write else "read",
            collections=None if grant.collections is None else sorted(grant.collections),
            default_collection=default if grant.covers(default) else None,
        )
    )


@router.get("/v1/collections", response_model=Collections)
def list_collections(grant: Caller, service: TheService) -> Response:
    """Those that the key opens."""
    names = filter(grant.covers, service.default.collections())
    return Reply(Collections([it for it in names if service.backlog.journal(it).has_collection()]))
