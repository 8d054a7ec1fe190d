"""Stands between a client and a real engine, to watch requests and inject faults."""

import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import urllib3

from tests.servers.server import HOST


@dataclass
class Request:
    method: str
    path: str
    headers: dict
    body: bytes


class Proxy:
    """`rule(request, forward)` gives the status and JSON to answer with, or None to hang up.

    `forward()` gives the engine's. `requests` lists all that came.
    """

    def __init__(self, engine_url):
        self.requests = []
        self.rule = lambda request, forward: forward()
        self._engine_url = engine_url
        self._server = ThreadingHTTPServer((HOST, 0), _Handler)
        self._server.proxy = self
        self.url = f"http://{HOST}:{self._server.server_port}"

    def fail(self, rule, *, on, times=1):
        """Apply a rule to the next requests that have `on` in their path or body."""
        left = iter(range(times))

        def sometimes(request, forward):
            applies = on in request.path or on.encode() in request.body
            if applies and next(left, None) is not None:
                return rule(request, forward)
            return forward()

        self.rule = sometimes

    def answer(self, request):
        def forward():
            reply = urllib3.request(
                request.method,
                self._engine_url + request.path,
                body=request.body or None,
                headers={"content-type": request.headers["content-type"]},
                timeout=120,
            )
            return reply.status, reply.json()

        self.requests.append(request)
        return self.rule(request, forward)

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        if answer := self.server.proxy.answer(Request(self.command, self.path, headers, body)):
            status, reply = answer
            content = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
            self.send_response(status)
            self.send_header("content-type", "application/json")
            self.send_header("content-length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

    do_POST = do_PUT = do_DELETE = do_GET  # noqa: N815

    def log_message(self, *_):
        pass
