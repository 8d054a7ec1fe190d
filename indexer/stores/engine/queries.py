"""Probes in the engines' query language."""

import zlib
from collections.abc import Sequence

import numpy as np

from indexer.stores.engine.cells import RESCORED, Cells
from indexer.stores.engine.generations import Layout
from indexer.stores.engine.sources import match_of_key
from mappings.fields import Field, Kind, Terms, Vector
from mappings.filters import AnyOf, Clause, Either
from mappings.index_bodies import CELLS, FIELDS, QUESTIONS, SIGNS, Json, VectorSearch, path_of
from mappings.store import Match, Probe

ORDER = ["entry_id", "revision"]

_MOST_HITS = 10_000  # The engines' limit on hits, neighbours and a rescoring window.
_MOST_CLAUSES = 1_000  # Theirs is 1,024 in a whole query.
_FEWEST_TERMS = 16
_GRAPH_CANDIDATES = 100  # Chosen with benchmarks/recall.py, as is the next.
_FILTERED_REACH = 3
# Without this, the k-NN plugin of 2.x applies a range of keywords to phrasings, and finds none.
_IS_ENTRY = {"range": {"phrasings": {"gt": 0}}}

# Vectors travel as strings, a character to a byte: a script unboxes each number of a list.
_COSINE = """
BytesRef stored = doc[params.field].value; byte[] bytes = stored.bytes; int start = stored.offset;
String query = params.query; int dimensions = query.length(); int dot = 0; int square = 0;
for (int i = 0; i < dimensions; ++i) {
  int value = bytes[start + i]; dot += value * (byte) query.charAt(i); square += value * value;
}
return Math.max(0, 1 + dot / Math.sqrt(square * (double) params.square));
"""
_SHARED_BITS = """
BytesRef stored = doc[params.field].value; byte[] bytes = stored.bytes; int start = stored.offset;
String query = params.query; int length = query.length(); int shared = 0;
for (int i = 0; i < length; ++i) {
  shared += Integer.bitCount(~(bytes[start + i] ^ query.charAt(i)) & 255);
}
return shared;
"""


def searches_for(
    layout: Layout, probe: Probe | None, clauses: Sequence[Clause], limit: int, *, scan: bool
) -> list[tuple[Json, Json]]:
    """The headers and bodies of the searches whose hits, merged, answer a probe.

    With `scan`, cells are not used.
    """
    header: Json = {"index": layout.alias}
    conditions = [_condition(clause) for clause in clauses]
    limit = min(limit, _MOST_HITS)
    if probe is None:
        bodies = [{"query": {"bool": {"filter": conditions}}, "sort": ORDER}]
    elif isinstance(vector := probe.value, np.ndarray):
        # Replicas differ in their graphs and statistics, so one query keeps to one of them.
        header["preference"] = str(zlib.crc32(vector.tobytes()))
        if layout.search is VectorSearch.SCRIPTS:
            cells = layout.cells.get(probe.field.name)
            bodies = _by_scripts(probe.field, vector, cells, conditions, limit, scan)
        else:
            bodies = [_by_graph(probe.field, vector, layout.search, conditions, limit)]
    else:
        header["preference"] = str(zlib.crc32(ascii(probe.value).encode()))
        if layout.shards > 1 and probe.field.kind is Kind.TOKENS:
            header["search_type"] = "dfs_query_then_fetch"  # One IDF for the whole collection.
        bodies = [_by_terms(probe.field, vector, conditions)] if probe.value else []
    keys_only = {
        "size": limit,
        "stored_fields": "_none_",
        "docvalue_fields": ["key"],
        "track_total_hits": False,
    }
    return [(header, body | keys_only) for body in bodies]


def ranking_in(replies: Sequence[Json], limit: int) -> list[Match]:
    hits = [hit for reply in replies for hit in reply["hits"]["hits"]]
    if len(replies) > 1:
        hits.sort(key=lambda hit: -hit["_score"])
    keys = dict.fromkeys(hit["fields"]["key"][0] for hit in hits)
    return [match_of_key(key) for key in list(keys)[:limit]]


def _condition(clause: Clause) -> Json:
    if isinstance(clause, Either):
        ranges = [*map(_condition, clause.ranges)]
        return {"bool": {"should": ranges}} if ranges else {"match_none": {}}
    if isinstance(clause, AnyOf):
        return {"terms": {"facets": clause.facets}}
    return {"range": {"facets": {"gte": clause.low, "lte": clause.high}}}


def _best_phrasing(query: Json, conditions: Sequence[Json] = ()) -> Json:
    nested = {"nested": {"path": QUESTIONS, "score_mode": "max", "query": query}}
    return {"bool": {"must": nested, "filter": conditions}} if conditions else nested


def _by_terms(field: Field, terms: Terms, conditions: list[Json]) -> Json:
    path = path_of(FIELDS, field)
    kept = list(dict.fromkeys(terms))[: max(_MOST_CLAUSES - len(conditions), _FEWEST_TERMS)]
    if field.kind is Kind.TOKENS:
        query: Json = {"match": {path: " ".join(kept)}}
    else:
        query = {"bool": {"should": [{"term": {path: term}} for term in kept]}}
    return {"query": _best_phrasing(query, conditions)}


def _by_graph(
    field: Field, vector: Vector, search: VectorSearch, conditions: list[Json], limit: int
) -> Json:
    path, numbers = path_of(FIELDS, field), np.ascontiguousarray(vector)
    candidates = min(max(_GRAPH_CANDIDATES, 2 * limit), _MOST_HITS)
    if conditions and search is VectorSearch.KNN_PLUGIN:
        conditions = [*conditions, _IS_ENTRY]
    inside = {"filter": {"bool": {"filter": conditions}}} if conditions else {}
    if search is VectorSearch.DENSE_VECTOR:
        knn = {"field": path, "query_vector": numbers, "k": limit, "num_candidates": candidates}
        return {"knn": knn | inside}
    return {"query": _best_phrasing({"knn": {path: {"vector": numbers, "k": candidates} | inside}})}


def _by_scripts(
    field: Field,
    vector: Vector,
    cells: Cells | None,
    conditions: list[Json],
    limit: int,
    scan: bool,
) -> list[Json]:
    everything = {"exists": {"field": path_of(FIELDS, field)}}
    square = int(np.square(vector, dtype=np.int64).sum())
    cosine = _script(_COSINE, path_of(FIELDS, field), vector.tobytes(), square=square)

    def scored(members: Json, script: Json, conditions: Sequence[Json] = ()) -> Json:
        return _best_phrasing({"script_score": {"query": members, "script": script}}, conditions)

    def among(members: Json) -> Json:
        if not (cells and cells.has_signs):
            return {"query": scored(members, cosine, conditions)}
        shared_bits = _script(_SHARED_BITS, path_of(SIGNS, field), cells.signs(vector).tobytes())
        rescore = {
            "window_size": min(max(RESCORED, 3 * limit), _MOST_HITS),
            "query": {"rescore_query": scored(everything, cosine), "query_weight": 0},
        }
        return {"query": scored(members, shared_bits, conditions), "rescore": rescore}

    if scan or not cells:
        return [among(everything)]
    if not conditions:
        return [among({"terms": {path_of(CELLS, field): cells.near(vector)}})]
    # Nobody knows yet how many entries pass. If few do, the second search reads them all; if many
    # do, it stops early and the first finds the nearest, in more cells since each holds fewer.
    wide = {"terms": {path_of(CELLS, field): cells.near(vector, _FILTERED_REACH)}}
    most = max(cells.candidates * cells.entries // cells.size, limit)
    return [among(wide), among(everything) | {"terminate_after": most}]


def _script(source: str, path: str, query: bytes, **more: int) -> Json:
    return {"source": source, "params": {"field": path, "query": query.decode("latin-1")} | more}
