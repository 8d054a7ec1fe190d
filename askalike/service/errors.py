"""Errors as replies: in the engines' shape on `_search`, and in one shape everywhere else."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from http import HTTPStatus

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from askalike.jobs.backlog import BacklogFullError
from askalike.service.replies import Reply
from indexer.catalog import NoCollectionError
from mappings import errors
from rescorer.app import first_fault

logger = logging.getLogger("askalike.service")

_STATUS_OF: Mapping[type, int] = {
    errors.LimitError: 413,
    errors.InputError: 400,
    ClientDisconnect: 400,
    errors.NotFoundError: 404,
    errors.ConflictError: 409,
    BacklogFullError: 429,
    errors.NotReadyError: 503,
    errors.StoreUnavailableError: 503,
    errors.StoreError: 502,
    Exception: 500,
}
_TYPES = {
    400: ("invalid", "illegal_argument_exception"),
    401: ("unauthorized", "security_exception"),
    403: ("forbidden", "security_exception"),
    404: ("not_found", "index_not_found_exception"),
    409: ("conflict", "version_conflict_engine_exception"),
    412: ("changed", "version_conflict_engine_exception"),
    413: ("too_large", "illegal_argument_exception"),
    429: ("overloaded", "rejected_execution_exception"),
    502: ("store_failed", "search_phase_execution_exception"),
    503: ("unavailable", "search_phase_execution_exception"),
}
"""By status: ours, and the engines'."""
_HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    429: {"Retry-After": "1"},
    503: {"Retry-After": "5"},
}
_LONGEST_MESSAGE = 1_000  # A message may quote the request.


@dataclass(frozen=True, slots=True)
class Fault:
    type: str
    message: str


@dataclass(frozen=True, slots=True)
class Failure:
    error: Fault


def failure(
    path: str, status: int, message: str, headers: Mapping[str, str] | None = None
) -> Response:
    ours, theirs = _TYPES.get(status, (HTTPStatus(status).name.lower(), "exception"))
    message = message[:_LONGEST_MESSAGE].encode(errors="replace").decode()
    content: object = Failure(Fault(ours, message))
    if path.endswith("/_search") and not path.startswith("/v1/"):
        cause = {"type": theirs, "reason": message}
        content = {"error": {"root_cause": [cause], **cause}, "status": status}
    return Reply(content, status, _HEADERS.get(status, {}) | dict(headers or {}))


def handle_errors(app: FastAPI) -> None:
    for kind in (*_STATUS_OF, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _handle)


async def _handle(request: Request, error: Exception) -> Response:
    path = request.scope["path"]
    if isinstance(error, HTTPException):
        return failure(path, error.status_code, error.detail, error.headers)
    if isinstance(error, RequestValidationError):
        return failure(path, 400, first_fault(error))
    status = next(_STATUS_OF[kind] for kind in type(error).__mro__ if kind in _STATUS_OF)
    if status == 500:
        return failure(path, status, "an unexpected error; the service's log has the details")
    if status > 500:
        logger.warning("%s", error)
    # In full, that error names the store's other collections.
    return failure(
        path, status, error.brief if isinstance(error, NoCollectionError) else str(error)
    )
