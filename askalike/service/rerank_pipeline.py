"""Registers the service in OpenSearch, so that a search pipeline has the engine call its reranker.

The pipeline's `rerank` processor (neural-search) asks a remote model (ml-commons), whose connector
speaks Cohere's format.
"""

import re
import secrets
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from indexer.stores.engine.client import EngineClient
from indexer.stores.engine.faults import RefusedError
from mappings.errors import AskalikeError, ConflictError, InputError
from mappings.index_bodies import Json

_PLUGINS = {"opensearch-ml", "opensearch-neural-search"}
_MODELS = "/_plugins/_ml/models"
_TRUSTED = "plugins.ml_commons.trusted_connector_endpoints_regex"
_PRIVATE = "plugins.ml_commons.connector.private_ip_enabled"
_DESCRIPTION = "Reranks with askalike."
_NAME = re.compile(r"[A-Za-z0-9][\w.-]{0,63}", re.ASCII)
_URL = re.compile(r"https?://[\w.:\[\]-]+(/[\w./-]*)?", re.ASCII)


@dataclass(frozen=True, slots=True)
class RerankPipeline:
    name: str
    service: str
    """Its URL, as the engine's nodes reach it."""
    fields: Sequence[str]
    allow_private: bool

    @property
    def endpoint(self) -> str:
        return f"{self.service.rstrip('/')}/v2/rerank"


def register(client: EngineClient, pipeline: RerankPipeline, key: str | None) -> str:
    """Returns the model's id. The pipeline is made, or replaced, once a trial call has worked."""
    if not _NAME.fullmatch(pipeline.name):
        raise InputError(f"{pipeline.name!r} cannot name a pipeline: use letters, digits and '-'")
    if not _URL.fullmatch(pipeline.service):
        raise InputError("--service must be like http://askalike:8000")
    _check_plugins(client)
    earlier = _earlier_model(client, pipeline.name)
    _trust(client, pipeline)
    model = client.request("POST", f"{_MODELS}/_register", _model(pipeline, key))["model_id"]
    try:
        _try(client, model, pipeline)
        rerank = {
            "ml_opensearch": {"model_id": model},
            "context": {"document_fields": pipeline.fields},
        }
        body = {"description": _DESCRIPTION, "response_processors": [{"rerank": rerank}]}
        client.request("PUT", f"/_search/pipeline/{pipeline.name}", body)
    except AskalikeError:
        _remove(client, model)
        raise
    if earlier:
        _remove(client, earlier)
    return str(model)


def _check_plugins(client: EngineClient) -> None:
    wanted = {"filter_path": "nodes.*.plugins.name,nodes.*.name"}
    for node in client.request("GET", "/_nodes/plugins", params=wanted)["nodes"].values():
        if missing := _PLUGINS - {plugin["name"] for plugin in node.get("plugins", ())}:
            raise InputError(
                f"a rerank pipeline needs OpenSearch with {' and '.join(sorted(missing))}, "
                f"which the node {node['name']} lacks"
            )


def _earlier_model(client: EngineClient, name: str) -> str | None:
    try:
        found = client.request("GET", f"/_search/pipeline/{name}")[name]
    except RefusedError as error:
        if error.fault.status == 404:
            return None
        raise
    if found.get("description") != _DESCRIPTION:
        raise ConflictError(f"the engine has another pipeline named {name}; choose a --name")
    reranks = (it["rerank"] for it in found["response_processors"] if "rerank" in it)
    return next((it["ml_opensearch"]["model_id"] for it in reranks), None)


def _trust(client: EngineClient, pipeline: RerankPipeline) -> None:
    """Adds this one address to those that connectors may call."""
    params = {"include_defaults": "true", "flat_settings": "true"}
    found = client.request("GET", "/_cluster/settings", params=params)
    trusted = (found["defaults"] | found["persistent"] | found["transient"])[_TRUSTED]
    own = f"^{re.escape(pipeline.endpoint)}$"
    changes: dict[str, object] = {} if own in trusted else {_TRUSTED: [*trusted, own]}
    if pipeline.allow_private:
        changes[_PRIVATE] = True
    if changes:
        client.request("PUT", "/_cluster/settings", {"persistent": changes})


def _model(pipeline: RerankPipeline, key: str | None) -> Json:
    action = {
        "action_type": "predict",
        "method": "POST",
        "url": pipeline.endpoint,
        "headers": {"Authorization": "Bearer ${credential.key}"},
        "request_body": '{"query": "${parameters.query}", "documents": ${parameters.documents}}',
        "pre_process_function": "connector.pre_process.cohere.rerank",
        "post_process_function": "connector.post_process.cohere.rerank",
    }
    connector = {
        "name": "askalike",
        "version": "1",
        "protocol": "http",
        "parameters": {"model": "askalike"},
        "credential": {"key": key or "none"},  # It may not be empty.
        "actions": [action],
    }
    name = f"askalike {pipeline.name} {secrets.token_hex(4)}"  # A name cannot be used twice.
    return {"name": name, "function_name": "remote", "connector": connector}


def _try(client: EngineClient, model: str, pipeline: RerankPipeline) -> None:
    trial = {"query_text": "Is it there?", "text_docs": ["It is."]}
    try:
        client.request("POST", f"/_plugins/_ml/_predict/text_similarity/{model}", trial)
    except RefusedError as error:
        reason = error.fault.reason
        if "private ip" in reason.lower():
            reason = "it is a private address; --allow-private lets all connectors call such"
        elif error.fault.status == 401:
            reason = "it wants a key; set ASKALIKE_READ_KEY to one that it knows"
        raise InputError(f"the engine cannot call {pipeline.endpoint}: {reason}") from error


def _remove(client: EngineClient, model: str) -> None:
    for method, path in (
        ("POST", f"{_MODELS}/{model}/_undeploy"),
        ("DELETE", f"{_MODELS}/{model}"),
    ):
        with suppress(RefusedError):
            client.request(method, path)
