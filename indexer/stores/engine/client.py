"""Requests to OpenSearch or Elasticsearch: authenticated, retried, and checked in every part."""

import logging
import os
import re
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, TypeVar

import opensearchpy
import orjson
import urllib3

from indexer.stores.engine.access import authentication, nodes_of, trust
from indexer.stores.engine.faults import Backoff, Fault, MissingIndexError, RefusedError, fault_in
from mappings.connection import Connection
from mappings.errors import InputError, StoreError, StoreUnavailableError
from mappings.index_bodies import Engine, Json

logger = logging.getLogger("askalike.engine")

_Request = TypeVar("_Request")

_CONNECT_SECONDS = 3.0
_UNREACHABLE_SECONDS = 2.0  # Enough for a dropped connection; more would only delay the message.
_CONNECTIONS_A_NODE = 40  # As many as the HTTP service has threads.
_LINES = {"content-type": "application/x-ndjson"}
_ACTION = re.compile(r"\b(?:indices|cluster):[a-z_/]+")


class EngineClient:
    """Safe to share between threads. It raises only askalike's errors, free of credentials.

    A request may reach the engine twice, so send only those that are safe to repeat.
    """

    def __init__(self, connection: Connection) -> None:
        self._nodes = nodes_of(connection)
        self._options = authentication(connection, self._nodes) | trust(connection)
        self._seconds = connection.engine_timeout
        self._transports: dict[int, opensearchpy.Transport] = {}
        self.location = ",".join(node.url for node in self._nodes)

    @cached_property
    def engine(self) -> Engine:
        """What every node of the cluster can do."""
        wanted = "nodes.*.version,nodes.*.build_flavor,nodes.*.plugins.name"
        reply = self.request("GET", "/_nodes/plugins", params={"filter_path": wanted})
        nodes = list(self._part(reply, "nodes").values())
        major, minor = min([int(n) for n in node["version"].split(".")[:2]] for node in nodes)
        return Engine(
            "Elasticsearch" if "build_flavor" in nodes[0] else "OpenSearch",
            (major, minor),
            all({"name": "opensearch-knn"} in node.get("plugins", ()) for node in nodes),
        )

    def request(
        self, method: str, path: str, body: Json | None = None, *, params: Json | None = None
    ) -> Json:
        """One request. A search is answered by every shard, or fails.

        Raises `RefusedError` for what the engine will not do, and `StoreUnavailableError` if it
        is down or stays overloaded.
        """

        def send(_: Sequence[None]) -> list[Json]:
            return [self._send(method, path, None if body is None else to_json(body), params)]

        (reply,) = self._each([None], send)
        return self.checked(reply)

    def get(self, wanted: Sequence[Json]) -> list[Json]:
        """The reply for each of `_mget`'s `docs`. Pass each through `checked`."""

        def send(docs: Sequence[Json]) -> Any:
            return self._part(self._send("POST", "/_mget", to_json({"docs": docs})), "docs")

        return self._each(wanted, send)

    def search(self, searches: Sequence[tuple[Json, Json]]) -> list[Json]:
        """The reply for each header and body of `_msearch`. Pass each through `checked`."""

        def send(pairs: Sequence[tuple[Json, Json]]) -> Any:
            lines = b"".join(to_json(part) + b"\n" for pair in pairs for part in pair)
            return self._part(self._send("POST", "/_msearch", lines, None, _LINES), "responses")

        return self._each(searches, send)

    def bulk(self, actions: Sequence[bytes], *, refresh: bool = False) -> list[Fault | None]:
        """For the lines of each action, why it failed. Writes go to aliases only."""
        params = {
            "require_alias": "true",  # Or a write to an index just dropped would make it again.
            "refresh": "true" if refresh else "false",
            "filter_path": "items.*.status,items.*.error",
        }

        def send(actions: Sequence[bytes]) -> list[Json]:
            try:
                reply = self._send("POST", "/_bulk", b"".join(actions), params, _LINES)
            except RefusedError as error:
                if error.fault.status != 413:
                    raise
                if half := len(actions) // 2:
                    return send(actions[:half]) + send(actions[half:])
                reason = "it is larger than the engine's limit on a request"
                return [{"status": 413, "error": {"type": "too_large", "reason": reason}}]
            return [result for item in self._part(reply, "items") for result in item.values()]

        faults = [fault_in(result) for result in self._each(actions, send)]
        for fault in filter(None, faults):
            if fault.status in (401, 403):  # No fault of the document's.
                raise self.refusal(fault)
        return faults

    def checked(self, reply: Json) -> Json:
        """The reply, unless it holds an error."""
        if fault := fault_in(reply):
            raise self.refusal(fault)
        return reply

    def refusal(self, fault: Fault) -> RefusedError:
        at = f"the engine at {self.location}"
        if fault.is_missing_index:
            return MissingIndexError(f"{at} has {fault.reason}", fault)
        # The reasons given with 401 and 403 can quote the user's name or a signed token.
        if fault.status == 401:
            remedy = "check ASKALIKE_ENGINE_USERNAME and _PASSWORD, or _API_KEY"
            return RefusedError(f"{at} did not accept the credentials; {remedy}", fault)
        if "security_exception" in fault.types or (fault.status == 403 and not fault.types):
            action = next(iter(_ACTION.findall(fault.reason)), "this request")
            return RefusedError(f"{at} does not permit {action} with these credentials", fault)
        if not fault.types:
            return RefusedError(f"{at} answered {fault.reason}; is that its HTTP address?", fault)
        return RefusedError(f"{at} refused a request: {fault.reason}", fault)

    def close(self) -> None:
        if transport := self._transports.pop(os.getpid(), None):
            transport.close()

    def _each(
        self, requests: Sequence[_Request], send: Callable[[Sequence[_Request]], list[Json]]
    ) -> list[Json]:
        """Send requests together, and again those that met a passing fault."""
        replies: list[Json] = [{}] * len(requests)
        pending = list(range(len(requests)))
        backoff = Backoff(self._seconds)
        while pending:
            passing = {}
            for number, reply in zip(pending, send([requests[n] for n in pending]), strict=True):
                replies[number] = reply
                if (fault := fault_in(reply)) and fault.is_passing:
                    passing[number] = fault
            if (pending := list(passing)) and not backoff.wait():
                raise self._overloaded(passing[pending[0]])
        return replies

    def _send(
        self,
        method: str,
        path: str,
        body: bytes | None,
        params: Json | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> Json:
        """Each attempt goes to the next node that has not failed lately."""
        overloaded, unreachable = Backoff(self._seconds), Backoff(_UNREACHABLE_SECONDS)
        untried = len(self._nodes)
        while True:
            untried -= 1
            try:
                reply = self._transport().perform_request(
                    method, path, params and dict(params), body, headers=headers
                )
            except opensearchpy.ConnectionError as error:
                failure, lasting = self._unreachable(error)
                if untried <= 0 and (lasting or not unreachable.wait()):
                    raise failure from None
            except opensearchpy.TransportError as error:
                details = error.info.get("error") if isinstance(error.info, dict) else None
                fault = Fault.of(details, int(error.status_code))
                if not fault.is_passing:
                    raise self.refusal(fault) from None
                if not overloaded.wait():
                    raise self._overloaded(fault) from None
            except opensearchpy.SerializationError:
                raise self._not_an_engine() from None
            else:
                if not isinstance(reply, dict):
                    raise self._not_an_engine()
                return reply

    def _transport(self) -> opensearchpy.Transport:
        """A forked worker must not share its parent's sockets."""
        if (process := os.getpid()) not in self._transports:
            self._transports[process] = opensearchpy.Transport(
                [node.options for node in self._nodes],
                connection_class=_Connection,
                serializer=_Serializer(),
                max_retries=0,
                retry_on_timeout=True,  # With no retries, this only sets the slow node aside.
                pool_maxsize=_CONNECTIONS_A_NODE,
                timeout=urllib3.Timeout(connect=_CONNECT_SECONDS, read=self._seconds),
                **self._options,
            )
        return self._transports[process]

    def _unreachable(self, error: opensearchpy.ConnectionError) -> tuple[StoreError, bool]:
        """The error to raise, and whether asking the same node again is pointless."""
        at = f"the engine at {self.location}"
        cause: Any = error.info
        if isinstance(error, opensearchpy.ConnectionTimeout):
            return StoreUnavailableError(f"{at} gave no answer in {self._seconds:g} s"), True
        if isinstance(error, opensearchpy.SSLError) and "EOF" not in str(cause):
            detail = getattr(cause.args[0], "verify_message", None) or cause
            remedy = "check the scheme and host, or name a private CA in ASKALIKE_ENGINE_CA_FILE"
            return StoreError(f"TLS to {at} failed ({detail}); {remedy}"), True
        detail = getattr(cause.__cause__, "strerror", None) or "no answer"
        failure = StoreUnavailableError(f"cannot reach {at} ({detail}); is it running there?")
        return failure, type(cause) is urllib3.exceptions.ConnectTimeoutError

    def _overloaded(self, fault: Fault) -> StoreUnavailableError:
        return StoreUnavailableError(
            f"the engine at {self.location} is still unavailable "
            f"after {self._seconds:g} s: {fault.reason}"
        )

    def _not_an_engine(self) -> StoreError:
        return StoreError(f"{self.location} does not answer like OpenSearch or Elasticsearch")

    def _part(self, reply: Json, name: str) -> Any:
        if name not in reply:
            raise self._not_an_engine()
        return reply[name]


def to_json(value: object) -> bytes:
    try:
        return orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY)
    except TypeError as error:
        raise InputError(f"this cannot be sent to the engine: {error}") from None


class _Serializer(opensearchpy.JSONSerializer):
    def dumps(self, data: Any) -> Any:
        return data

    def loads(self, s: str) -> Any:
        try:
            return orjson.loads(s)
        except orjson.JSONDecodeError as error:
            raise opensearchpy.SerializationError from error


class _Connection(opensearchpy.Urllib3HttpConnection):
    """Logs no bodies: they hold users' text, and a refusal from AWS quotes the signed token."""

    def log_request_success(self, method: str, full_url: str, *_: Any, **__: Any) -> None:
        logger.debug("%s %s", method, full_url)

    def log_request_fail(self, method: str, full_url: str, *_: Any, **__: Any) -> None:
        logger.debug("%s %s failed", method, full_url)
