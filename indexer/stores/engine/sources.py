"""Documents to the `_source` that an engine keeps for one revision of an entry, and back."""

import binascii
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from indexer.stores.engine.generations import Layout
from mappings.fields import Document, Field, Kind, Value
from mappings.index_bodies import CELLS, FIELDS, QUESTIONS, SIGNS, Json, VectorSearch
from mappings.store import Match


def key_of(match: Match) -> str:
    """The document's id, which a search reads from a column without opening the document."""
    return f"{match.revision}:{match.phrasings}:{match.entry_id}"


def match_of_key(key: str) -> Match:
    revision, phrasings, entry_id = key.split(":", 2)
    return Match(entry_id, int(revision), int(phrasings))


def by_revision(documents: Iterable[Document]) -> dict[Match, list[Document]]:
    revisions: dict[Match, list[Document]] = {}
    for document in sorted(documents, key=lambda document: document.position):
        match = Match(document.entry_id, document.revision, document.phrasings)
        revisions.setdefault(match, []).append(document)
    return revisions


def flaw_in(layout: Layout, documents: Iterable[Document]) -> str | None:
    """Without native vectors an engine would take these, and fail every search that met one."""
    for field in (field for field in layout.fields if field.kind is Kind.VECTOR):
        for vector in (document.values.get(field.name) for document in documents):
            if isinstance(vector, np.ndarray) and not (
                vector.shape == (field.dimensions,) and np.count_nonzero(vector)
            ):
                return f"its {field.name} must be {field.dimensions} numbers, not all zero"
    return None


def sources_of(layout: Layout, revisions: Mapping[Match, Sequence[Document]]) -> list[Json]:
    questions = {
        document: {
            "position": document.position,
            "text": document.text,
            FIELDS: {
                field.name: _encoded(document.values[field.name], field, layout.search)
                for field in layout.fields
                if field.name in document.values
            },
        }
        for documents in revisions.values()
        for document in documents
    }
    _file_in_cells(layout, questions)
    return [
        {
            "key": key_of(match),
            "entry_id": match.entry_id,
            "revision": match.revision,
            "phrasings": match.phrasings,
            "facets": documents[0].facets,
            QUESTIONS: [questions[document] for document in documents],
        }
        for match, documents in revisions.items()
    ]


def documents_in(source: Json, layout: Layout, names: Collection[str] | None) -> list[Document]:
    """With the values of the named fields, or of all."""
    fields = (field for field in layout.fields if names is None or field.name in names)
    decoders = {field.name: _decoder(field, layout.search) for field in fields}
    facets = tuple(source["facets"])
    return [
        Document(
            source["entry_id"],
            source["revision"],
            question["position"],
            source["phrasings"],
            question["text"],
            facets,
            {
                name: decoders[name](stored)
                for name, stored in question[FIELDS].items()
                if name in decoders
            },
        )
        for question in source[QUESTIONS]
    ]


def _file_in_cells(layout: Layout, questions: Mapping[Document, Json]) -> None:
    for name, cells in layout.cells.items():
        if not (holders := [document for document in questions if name in document.values]):
            continue
        vectors = np.array([document.values[name] for document in holders])
        for document, homes in zip(holders, cells.homes(vectors).tolist(), strict=True):
            questions[document].setdefault(CELLS, {})[name] = homes
        if cells.has_signs:
            for document, signs in zip(holders, cells.signs(vectors), strict=True):
                questions[document].setdefault(SIGNS, {})[name] = _base64(signs.tobytes())


def _encoded(value: Value, field: Field, search: VectorSearch) -> object:
    if isinstance(value, bytes):
        return _base64(value)
    if isinstance(value, np.ndarray):
        as_bytes = search is VectorSearch.SCRIPTS
        return _base64(value.tobytes()) if as_bytes else np.ascontiguousarray(value)
    return " ".join(value) if field.kind is Kind.TOKENS else value


def _decoder(field: Field, search: VectorSearch) -> Callable[[Any], Value]:
    match field.kind:
        case Kind.VECTOR if search is VectorSearch.SCRIPTS:
            return lambda text: np.frombuffer(binascii.a2b_base64(text), np.int8)
        case Kind.VECTOR:
            return lambda numbers: np.fromiter(numbers, np.int8, field.dimensions)
        case Kind.TOKENS:
            return lambda text: tuple(text.split())
        case Kind.KEYWORDS:
            return tuple
        case Kind.BYTES:
            return binascii.a2b_base64


def _base64(value: bytes) -> str:
    return binascii.b2a_base64(value, newline=False).decode()
