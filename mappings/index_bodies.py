"""The settings and mappings of askalike's indices, for each kind of engine.

A generation's index holds one document for each revision of an entry, and nested in it one for
each phrasing. An engine then ranks entries by their best phrasing itself, so an entry with
thousands of phrasings takes one place in a result, and its phrasings are written all or none.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from mappings.errors import InputError
from mappings.fields import Field, Kind

Json = dict[str, Any]

QUESTIONS = "questions"
"""The nested documents."""
FIELDS, CELLS, SIGNS = "fields", "cells", "signs"
"""Objects in a nested document, each keyed by field name. Only `SCRIPTS` has the last two."""

_GRAPH = {"m": 16, "ef_construction": 100}
_UNSEARCHED = {"index": False, "doc_values": False}


class VectorSearch(StrEnum):
    SCRIPTS = "scripts"
    KNN_PLUGIN = "knn-plugin"
    DENSE_VECTOR = "dense-vector"


@dataclass(frozen=True, slots=True)
class Engine:
    """What an index body depends on."""

    product: str
    """`OpenSearch` or `Elasticsearch`."""
    version: tuple[int, int]
    knn_plugin: bool = False

    @property
    def vector_search(self) -> VectorSearch:
        """The engine's own, from the version whose search of nested vectors counts parents."""
        if self.product == "Elasticsearch" and self.version >= (8, 11):
            return VectorSearch.DENSE_VECTOR
        if self.knn_plugin and self.version >= (2, 12):
            return VectorSearch.KNN_PLUGIN
        return VectorSearch.SCRIPTS


ENGINES = {
    "opensearch": Engine("OpenSearch", (3, 5)),
    "opensearch-knn": Engine("OpenSearch", (3, 5), knn_plugin=True),
    "opensearch2": Engine("OpenSearch", (2, 19)),
    "opensearch2-knn": Engine("OpenSearch", (2, 19), knn_plugin=True),
    "elasticsearch8": Engine("Elasticsearch", (8, 19)),
    "elasticsearch9": Engine("Elasticsearch", (9, 2)),
}


def engine_named(name: str) -> Engine:
    name = "elasticsearch9" if name == "elasticsearch" else name
    if name not in ENGINES:
        raise InputError(f"{name!r} is no kind of engine: choose from {', '.join(ENGINES)}")
    return ENGINES[name]


def path_of(group: str, field: Field) -> str:
    """A field's name in the engine's query language."""
    return f"{QUESTIONS}.{group}.{field.name}"


def records_body(*, shards: int = 1, replicas: int | None = None) -> Json:
    """The index of records and items. Their content is kept in `_source` and not indexed."""
    properties = {
        "kind": {"type": "keyword"},
        "id": {"type": "keyword"},
        "weight": {"type": "integer", "index": False},
        "source": {"type": "keyword"},
        # Stored, so that checking one does not take reading the whole source.
        "revision": {"type": "long", "store": True},
        "phrasings": {"type": "integer", "store": True},
        "version": {"type": "keyword", "index": False, "store": True},
        "parts": {"type": "integer", "store": True} | _UNSEARCHED,
        "record": {"type": "object", "enabled": False},
        "value": {"type": "binary"},
    }
    return _body(_copies(shards, replicas), properties)


def generation_body(
    engine: Engine, fields: Sequence[Field], *, shards: int = 1, replicas: int | None = None
) -> Json:
    """The index of one generation's searchable documents."""
    search = engine.vector_search
    question: Json = {
        "position": {"type": "integer"},
        "text": {"type": "text", "index": False},
        FIELDS: {"properties": {field.name: _mapping(field, search) for field in fields}},
    }
    if search is VectorSearch.SCRIPTS:
        names = [field.name for field in fields if field.kind is Kind.VECTOR]
        cells, signs = _keywords(), {"type": "binary", "doc_values": True}
        question[CELLS] = {"properties": dict.fromkeys(names, cells)}
        question[SIGNS] = {"properties": dict.fromkeys(names, signs)}
    properties = {
        "key": {"type": "keyword", "index": False},
        "entry_id": {"type": "keyword"},
        "revision": {"type": "long"},
        "phrasings": {"type": "integer"},
        "facets": _keywords(),
        QUESTIONS: {"type": "nested", "properties": question},
    }
    # Writers refresh when they need to; a refresh a second would leave a load many small segments.
    settings = _copies(shards, replicas) | {"refresh_interval": "30s"} | _vector_settings(engine)
    return _body(settings, properties)


def _body(settings: Json, properties: Json) -> Json:
    return {
        "settings": {"index": settings},
        "mappings": {"dynamic": "strict", "properties": properties},
    }


def _copies(shards: int, replicas: int | None) -> Json:
    if replicas is None:
        return {"number_of_shards": shards, "auto_expand_replicas": "0-1"}
    return {"number_of_shards": shards, "number_of_replicas": replicas}


def _vector_settings(engine: Engine) -> Json:
    """Vectors stay in `_source`: newer engines would take them out, and rebuild it on each read."""
    if engine.vector_search is VectorSearch.KNN_PLUGIN:
        derived = {"knn.derived_source.enabled": False} if engine.version >= (3, 0) else {}
        return {"knn": True} | derived
    if engine.vector_search is VectorSearch.DENSE_VECTOR and engine.version >= (9, 2):
        # With the default heuristic, a filter that a tenth pass loses 2% of the nearest.
        heuristic = {"dense_vector.hnsw_filter_heuristic": "fanout"}
        return {"mapping.exclude_source_vectors": False} | heuristic
    return {}


def _keywords() -> Json:
    return {"type": "keyword", "doc_values": False}


def _mapping(field: Field, search: VectorSearch) -> Json:
    match field.kind, search:
        case Kind.TOKENS, _:
            return {"type": "text", "analyzer": "whitespace", "index_options": "freqs"}
        case Kind.KEYWORDS, _:
            return _keywords() | {"similarity": "boolean"}
        case Kind.VECTOR, VectorSearch.KNN_PLUGIN:
            # The lucene engine needs no native library, and no memory outside the page cache.
            method = {"name": "hnsw", "engine": "lucene", "space_type": "cosinesimil"}
            return {
                "type": "knn_vector",
                "dimension": field.dimensions,
                "data_type": "byte",
                "method": method | {"parameters": _GRAPH},
            }
        case Kind.VECTOR, VectorSearch.DENSE_VECTOR:
            return {
                "type": "dense_vector",
                "dims": field.dimensions,
                "element_type": "byte",
                "similarity": "cosine",
                "index_options": {"type": "hnsw"} | _GRAPH,
            }
        case Kind.VECTOR, _:
            return {"type": "binary", "doc_values": True}
        case _:
            return {"type": "binary"}
