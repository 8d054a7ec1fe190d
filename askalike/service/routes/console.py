"""The console's files. They need no key: all that they show comes from the other routes."""

import mimetypes

from fastapi import APIRouter, Request, Response
from starlette.staticfiles import StaticFiles

router = APIRouter(include_in_schema=False)

_POLICY = (
    "default-src 'none'",
    *(f"{kind}-src 'self'" for kind in ("script", "style", "img", "connect")),
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    # With no policy allowed to vouch for one, no string can be parsed as markup or run as a script.
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
)
_HEADERS = {
    "Content-Security-Policy": "; ".join(_POLICY),
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",  # So that an upgrade never mixes old modules with new.
}

_files = StaticFiles(packages=[("askalike", "console")])
mimetypes.add_type("text/javascript", ".js")  # Windows may say plain text, which browsers refuse.


@router.get("/")
async def console(request: Request) -> Response:
    return await console_file("index.html", request)


@router.get("/console/{path:path}")
async def console_file(path: str, request: Request) -> Response:
    reply = await _files.get_response(path, request.scope)
    reply.headers.update(_HEADERS)
    return reply
