"""Entries and documents for the tests of stores. Every value follows from a text."""

import zlib

import numpy as np

from mappings.entries import Entry, Record
from mappings.fields import Document, Field, Kind, quantise
from mappings.filters import clauses_of, facets_of
from mappings.store import Change, Match, Probe

EMBEDDING = Field("embedding", Kind.VECTOR, 384)
TOPICS = Field("topics", Kind.VECTOR, 20)
TOKENS = Field("tokens", Kind.TOKENS)
BANDS = Field("bands", Kind.KEYWORDS)
SIGNATURE = Field("signature", Kind.BYTES)
FIELDS = [EMBEDDING, TOPICS, TOKENS, BANDS, SIGNATURE]
SEARCHED = [EMBEDDING, TOPICS, TOKENS, BANDS]


def vector_of(text, field=EMBEDDING):
    """The sum of a random direction for each word, so that shared words make texts near."""
    seeds = (zlib.crc32(word.encode()) for word in text.split())
    return quantise(sum(np.random.default_rng(s).normal(size=field.dimensions) for s in seeds))


def values_of(text):
    return {
        "embedding": vector_of(text),
        "topics": vector_of(text, TOPICS),
        "tokens": tuple(text.split()),
        "bands": tuple(dict.fromkeys(text.split())),
        "signature": b"\x00\xff" + text.encode(),
    }


def record_of(id, *questions, revision=1, source=None, **content):
    return Record(id, revision, Entry(id, questions or (f"about {id}",), **content), source)


def documents_of(record, values=values_of):
    questions, facets = record.entry.questions, facets_of(record.entry.metadata)
    return [
        Document(record.id, record.revision, position, len(questions), text, facets, values(text))
        for position, text in enumerate(questions)
    ]


def put(record, replaces=None, generations=("g1",), values=values_of):
    return Change(record, replaces, dict.fromkeys(generations, documents_of(record, values)))


def tombstone(id, revision, replaces):
    return Change(Record(id, revision, None), replaces, {"g1": []})


def add(store, *records, values=values_of):
    assert store.commit([put(record, values=values) for record in records], wait=True) == []


def match_of(record):
    return Match(record.id, record.revision, len(record.entry.questions))


def probe(text, field=EMBEDDING):
    return Probe(field, values_of(text)[field.name])


def found(store, probe, *, filter=None, limit=10, generation="g1"):
    """The ids that one probe retrieves."""
    (ranking,) = store.retrieve(generation, [probe], clauses_of(filter), limit).rankings
    return [match.entry_id for match in ranking]


def stored(store, generation="g1"):
    """What identifies each document of a generation."""
    return [(d.entry_id, d.revision, d.position) for d in store.scan_documents(generation, [])]


def plain(documents):
    """Documents in a form that compares by value."""
    return [
        (
            (d.entry_id, d.revision, d.position, d.phrasings, d.text, d.facets),
            {
                name: (value.dtype, value.tolist()) if isinstance(value, np.ndarray) else value
                for name, value in d.values.items()
            },
        )
        for d in documents
    ]
