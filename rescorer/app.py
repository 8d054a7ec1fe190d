"""The models over HTTP, with no store: rerank as Cohere has it, embeddings as OpenAI, and compare.

`askalike serve` includes these routes, behind its keys. Alone, for this machine's programs only:

    uvicorn --factory rescorer.app:create_app
"""

import base64
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, Literal

import orjson
from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from platformdirs import user_cache_path
from pydantic import AfterValidator, BaseModel, ConfigDict, Field
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.middleware.trustedhost import TrustedHostMiddleware

from ingest_plugins.embedding import is_readable
from ingest_plugins.encoder import ENGLISH, MULTILINGUAL, Pin, load_encoder
from ingest_plugins.resources import Resources
from mappings import limits
from mappings.entries import digest_of
from mappings.errors import AskalikeError, InputError
from mappings.progress import Progress
from rescorer.comparer import Comparison
from rescorer.standalone import Standalone

DOCUMENTS = 1_000
INPUTS = 2_048

_BODY_BYTES = 4_000_000
_READ_CHARACTERS = 2_000  # Of a document: more than any of the models reads.
_ENCODERS = {"english": ENGLISH, "multilingual": MULTILINGUAL}


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("it is blank")
    return text


_Question = Annotated[str, Field(max_length=limits.QUESTION_CHARACTERS), AfterValidator(_not_blank)]


class _Request(BaseModel):
    """Other fields are ignored: each client library sends some of its own."""

    model_config = ConfigDict(use_attribute_docstrings=True)


class TextDocument(_Request):
    text: str


class RerankRequest(_Request):
    model: str | None = None
    """Any name: there is one model."""
    query: _Question = Field(examples=["I forgot my password"])
    documents: list[str | TextDocument] = Field(
        examples=[["Where is my parcel?", "How do I reset my password?"]]
    )
    top_n: int | None = Field(None, ge=1)
    return_documents: bool | None = False


class EmbeddingsRequest(_Request):
    model: str = Field("multilingual", examples=["english"])
    """`english`, `multilingual`, or the name of the encoder that the service was given."""
    input: str | list[str] = Field(examples=[["How do I reset my password?"]])
    encoding_format: Literal["float", "base64"] | None = None
    dimensions: int | None = None


class PairRequest(_Request):
    a: _Question = Field(examples=["How do I close my account?"])
    b: _Question = Field(examples=["How do I open an account?"])


@dataclass(frozen=True, slots=True)
class Ranked:
    index: int
    relevance_score: float


@dataclass(frozen=True, slots=True)
class Reranking:
    id: str
    results: list[Ranked]


@dataclass(frozen=True, slots=True)
class Vector:
    index: int
    embedding: list[float] | str
    object: str = "embedding"


@dataclass(frozen=True, slots=True)
class Embeddings:
    model: str
    data: list[Vector]
    usage: dict[str, int]
    """In words."""
    object: str = "list"


def model_router(models: Callable[[], Standalone], route_class: type[APIRoute]) -> APIRouter:
    """`models` is called in a request's thread, so it may take time to load them."""
    router = APIRouter(tags=["models"], route_class=route_class)

    @router.post("/v1/rerank", response_model=Reranking, include_in_schema=False)
    @router.post("/v2/rerank", response_model=Reranking)
    def rerank(body: RerankRequest) -> Response:
        """Documents, best first, each with the probability that it answers the query."""
        limits.check_limit("the request", len(body.documents), DOCUMENTS, "documents")
        texts = [it if isinstance(it, str) else it.text for it in body.documents]
        scores = _relevance(models(), body.query, texts)
        results = [
            {"index": index, "relevance_score": scores[index]}
            | ({"document": {"text": texts[index]}} if body.return_documents else {})
            for index in sorted(range(len(texts)), key=lambda it: -scores[it])[: body.top_n]
        ]
        return _json({"id": digest_of(scores), "results": results})

    @router.post("/v1/embeddings", response_model=Embeddings)
    def embeddings(body: EmbeddingsRequest) -> Response:
        """A unit vector for each text."""
        return _json(_embed(models(), body))

    @router.post("/v1/compare", response_model=Comparison)
    def compare(body: PairRequest) -> Response:
        """Do two texts ask the same thing, and if not, why?"""
        return _json(models().compare([(body.a, body.b)])[0])

    return router


def create_app(resources: Resources | None = None) -> FastAPI:
    resources = resources or Resources(user_cache_path("askalike"))
    models = cache(lambda: Standalone.shipped(resources, None, Progress()))
    app = FastAPI(title="askalike rescorer", docs_url=None, redoc_url=None)
    app.include_router(model_router(models, APIRoute))
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=_BODY_BYTES)
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=["localhost", "127.0.0.1"])
    for kind in (AskalikeError, RequestValidationError):
        app.add_exception_handler(kind, _refuse)
    return app


def first_fault(error: RequestValidationError) -> str:
    """In one line, and without the input."""
    fault = error.errors()[0]
    place = ".".join(map(str, fault["loc"][1:] or fault["loc"]))
    return f"{place}: {fault['msg'].removeprefix('Value error, ')}"


def _refuse(_: Request, error: Exception) -> Response:
    is_invalid = isinstance(error, InputError | RequestValidationError)
    message = first_fault(error) if isinstance(error, RequestValidationError) else str(error)
    fault = {"type": "invalid" if is_invalid else "unavailable", "message": message}
    return _json({"error": fault}, 400 if is_invalid else 503)


def _relevance(models: Standalone, query: str, texts: Sequence[str]) -> list[float]:
    """Equal documents are scored once, or they would share one probability between them."""
    distinct = [it for it in dict.fromkeys(text[:_READ_CHARACTERS] for text in texts) if it.strip()]
    scores = dict(zip(distinct, models.relevance(query, distinct), strict=True))
    # Short, since OpenSearch's connector needs each score to read as a double.
    return [float(f"{scores.get(text[:_READ_CHARACTERS], 0):.6g}") for text in texts]


def _embed(models: Standalone, request: EmbeddingsRequest) -> Embeddings:
    texts = [request.input] if isinstance(request.input, str) else request.input
    limits.check_limit("the input", len(texts), INPUTS, "texts")
    if not texts or not all(text.strip() for text in texts):
        raise InputError("the input is empty, or has a blank text")
    encoder = load_encoder(_pin(models, request.model), models.resources)
    if request.dimensions not in (None, encoder.dimensions):
        raise InputError(f"this model has {encoder.dimensions} dimensions, and cannot have fewer")
    prepared = [models.analyser.prepare(text[: limits.QUESTION_CHARACTERS]) for text in texts]
    for index, text in enumerate(prepared):
        if encoder.unread(text) and not is_readable(text, encoder):
            raise InputError(f"input {index} is in a script that {request.model} cannot read")
    data = [
        Vector(
            index,
            base64.b64encode(vector.astype("<f4").tobytes()).decode()
            if request.encoding_format == "base64"
            else vector.tolist(),
        )
        for index, vector in enumerate(encoder.encode(prepared))
    ]
    words = sum(len(models.analyser.split(text).words) for text in prepared)
    return Embeddings(encoder.pin.name, data, {"prompt_tokens": words, "total_tokens": words})


def _pin(models: Standalone, name: str) -> Pin:
    """Never chosen by the text's language: vectors of different encoders cannot be compared."""
    own = [*_ENCODERS.values(), *([models.pin] if models.pin else [])]
    known = _ENCODERS | {pin.name: pin for pin in own}
    if name not in known:
        raise InputError(f"there is no model {name!r}; the models are {', '.join(known)}")
    return known[name]


def _json(content: Any, status: int = 200) -> Response:
    body = orjson.dumps(content, option=orjson.OPT_SERIALIZE_NUMPY)
    return Response(body, status, media_type="application/json")
