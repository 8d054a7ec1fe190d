"""Request bodies, read within the limits."""

import asyncio
import json
import re
import zlib
from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import HTTPException, Request, Response
from fastapi.routing import APIRoute
from pydantic import BaseModel, ConfigDict
from starlette.datastructures import Headers

from askalike.service import limits
from indexer.readers import json_text
from mappings.errors import InputError, LimitError
from mappings.limits import check_limit

_GZIP = 16 + zlib.MAX_WBITS
_SURROGATE = re.compile("[\ud800-\udfff]")


class Body(BaseModel):
    """A misspelt field is refused, since it would otherwise be a filter that does not filter."""

    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)


class JsonRoute(APIRoute):
    """A route whose declared body is JSON, whatever its content type: `curl -d` calls it a form."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_json(request: Request) -> Response:
            return await handle(_Parsed(request, await read_body(request, limits.BODY_BYTES)))

        return handle_json if self.body_field else handle


async def read_body(request: Request, limit: int) -> bytes:
    check_limit("the body", int(request.headers.get("content-length", 0)), limit, "bytes")
    body = bytearray()
    try:
        async with asyncio.timeout(limits.BODY_SECONDS) as silence:
            async for chunk in request.stream():
                body += chunk
                check_limit("the body", len(body), limit, "bytes or more")
                silence.reschedule(asyncio.get_running_loop().time() + limits.BODY_SECONDS)
    except TimeoutError:
        raise HTTPException(408, "the body stopped coming") from None
    is_gzipped = body and request.headers.get("content-encoding") == "gzip"
    return _unzipped(body, limit) if is_gzipped else bytes(body)


def parse_json(body: bytes) -> Any:
    """As a file is read: long ids stay whole, and a key that stands twice is refused."""
    try:
        value = json_text.parse_json(body.decode("utf-8-sig"))
    except ValueError as error:
        raise InputError(f"the body is not JSON in UTF-8: {error}") from None
    level = [value]
    for _ in range(limits.BODY_DEPTH + 1):
        containers = [it for it in level if isinstance(it, dict | list)]
        if not containers:
            return value
        level = [child for it in containers for child in (it.values() if type(it) is dict else it)]
    raise LimitError(f"the body nests deeper than {limits.BODY_DEPTH} levels")


def _unzipped(body: bytearray, limit: int) -> bytes:
    unzipper = zlib.decompressobj(_GZIP)
    try:
        plain = unzipper.decompress(body, limit + 1)
    except zlib.error:
        raise InputError("the body is not gzip, as its Content-Encoding says") from None
    check_limit("the body", len(plain), limit, "bytes or more")
    if not unzipper.eof or unzipper.unused_data:
        raise InputError("the body is not one whole gzip stream")
    return plain


class _Parsed(Request):
    def __init__(self, request: Request, body: bytes) -> None:
        super().__init__(request.scope, request.receive)
        self._body, self._json = body, parse_json(body) if body else None
        if b"\\u" in body and _SURROGATE.search(json.dumps(self._json, ensure_ascii=False)):
            raise InputError("the body has half of a surrogate pair, as a cut emoji leaves")
        declared = (b"content-type", b"application/json")
        self._headers = Headers(raw=[declared, *request.scope["headers"]])
