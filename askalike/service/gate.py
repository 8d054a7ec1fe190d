"""What every request passes before its body is read. Plain ASGI, since it is on every search."""

import time
from urllib.parse import urlsplit

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from askalike.service import metrics
from askalike.service.errors import failure
from askalike.service.keys import Keyring, is_loopback
from askalike.service.settings import ServiceSettings

NO_KEY = "send a valid key, as `Authorization: Bearer KEY`"

_PROBES = ("/health", "/ready", "/metrics")
_READS = ("GET", "HEAD")
_SAFETY = [(b"x-content-type-options", b"nosniff")]


class Gate:
    """Leaves the caller's `Grant`, or None, in the scope. The routes decide what it allows."""

    def __init__(self, app: ASGIApp, settings: ServiceSettings, keyring: Keyring) -> None:
        self._app, self._keyring = app, keyring
        self._origins = {origin.encode() for origin in settings.origins}
        self._most_requests = settings.most_requests
        self._requests = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started, status = time.perf_counter(), 500

        async def send_on(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], *_SAFETY]
            await send(message)

        self._requests += 1
        try:
            refusal = self._refusal(scope)
            await (failure(scope["path"], *refusal) if refusal else self._app)(
                scope, receive, send_on
            )
        finally:
            self._requests -= 1
            route = getattr(scope.get("route"), "name", "none")
            metrics.count_request(route, status, time.perf_counter() - started)

    def _refusal(self, scope: Scope) -> tuple[int, str] | None:
        headers = dict(scope["headers"])
        scope["grant"] = self._keyring.grant(headers.get(b"authorization", b""))
        if self._keyring.is_empty and self._is_from_elsewhere(scope, headers):
            return 403, "a service without a key serves only this machine's own programs and pages"
        if not scope["grant"] and scope["method"] not in _READS:
            return 401, NO_KEY
        if self._requests > self._most_requests and scope["path"] not in _PROBES:
            return 429, "the service is overloaded; try again shortly"
        return None

    def _is_from_elsewhere(self, scope: Scope, headers: dict[bytes, bytes]) -> bool:
        # A page can point a name of its own at this machine, and then counts as the same origin.
        host, origin = headers.get(b"host", b"localhost"), headers.get(b"origin")
        if not _names_loopback(host):
            return True
        if origin:
            return origin.partition(b"://")[2] != host and origin not in self._origins
        is_link_to_console = scope["path"] == "/" and headers.get(b"sec-fetch-dest") == b"document"
        site = headers.get(b"sec-fetch-site", b"none")
        return site not in (b"none", b"same-origin") and not is_link_to_console


def _names_loopback(host_header: bytes) -> bool:
    try:
        return is_loopback(urlsplit(f"//{host_header.decode()}").hostname or "")
    except ValueError:
        return False
