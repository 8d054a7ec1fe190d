"""A collection's live entries as columns, compact enough to hold millions."""

import sys
from array import array
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ingest_plugins.embedding import CONTEXT_EMBEDDING, EMBEDDING
from ingest_plugins.minhash import BANDS
from ingest_plugins.tokens import CONTEXT_TOKENS, TOKENS
from mappings.fields import Document, Floats, Terms, Vector, unit
from mappings.manifest import Generation
from mappings.store import Indexed, Match, Store

Numbers = NDArray[np.intp]

_BODY_END = 1_000  # Characters kept of each end of a long body.
_CONTEXT_TERMS = 200


@dataclass(frozen=True, eq=False)
class Snapshot:
    """Entries are known by their numbers here, and their phrasings by their rows."""

    ids: Sequence[str]
    revisions: Sequence[int]
    answered: Sequence[int]
    starts: Numbers
    """Each entry's first row, and then the number of rows."""
    bodies: Mapping[int, str]
    contexts: Vector
    """[entries, dimensions], of the body or the answer; zeros where there is none."""
    terms: Sequence[str]
    """Each entry's tokens, joined by spaces."""
    facets: Sequence[Terms]
    texts: Sequence[str]
    vectors: Vector
    """[rows, dimensions]; zeros for a text that the encoder cannot read."""
    banded: Numbers
    """The rows that have MinHash bands."""
    bands: NDArray[np.int64]
    """[banded, bands], comparable within this process only."""

    @classmethod
    def of(cls, entries: Iterable[Indexed], generation: Generation) -> Self:
        """With whichever fields the documents were read with."""
        dimensions = next(it.dimensions for it in generation.fields if it.name == EMBEDDING)
        ids, terms, facets, texts, bodies = [], [], [], list[str](), {}
        revisions, starts, with_context, banded, bands = (array("q") for _ in range(5))
        answered, vectors, contexts, nothing = (
            bytearray(),
            bytearray(),
            bytearray(),
            bytes(dimensions),
        )
        for number, indexed in enumerate(entries):
            entry, first = indexed.entry, indexed.documents[0]
            ids.append(entry.id)
            revisions.append(indexed.record.revision)
            answered.append(bool(entry.answer))
            starts.append(len(texts))
            terms.append(_terms(indexed.documents))
            facets.append(tuple(map(sys.intern, first.facets)))
            if body := entry.body.strip():
                bodies[number] = body[:_BODY_END] + body[_BODY_END:][-_BODY_END:]
            if isinstance(context := first.values.get(CONTEXT_EMBEDDING), np.ndarray):
                with_context.append(number)
                contexts += context.tobytes()
            for document in indexed.documents:
                if own_bands := _field(document, BANDS):
                    banded.append(len(texts))
                    bands.extend(map(hash, own_bands))
                vector = document.values.get(EMBEDDING)
                vectors += vector.tobytes() if isinstance(vector, np.ndarray) else nothing
                texts.append(document.text)
        spread = np.zeros((len(ids), dimensions), np.int8)  # Takes no memory where it stays zero.
        spread[with_context] = np.frombuffer(contexts, np.int8).reshape(-1, dimensions)
        return cls(
            ids=ids,
            revisions=revisions,
            answered=answered,
            starts=np.array([*starts, len(texts)]),
            bodies=bodies,
            contexts=spread,
            terms=terms,
            facets=facets,
            texts=texts,
            vectors=np.frombuffer(vectors, np.int8).reshape(-1, dimensions),
            banded=np.array(banded, np.intp),
            bands=np.frombuffer(bands, np.int64).reshape(len(banded), -1 if banded else 0),
        )

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def owners(self) -> Numbers:
        """By row, its entry."""
        return np.repeat(np.arange(len(self)), np.diff(self.starts))

    def rows(self, entry: int) -> range:
        return range(self.starts[entry], self.starts[entry + 1])

    def match(self, entry: int) -> Match:
        return Match(self.ids[entry], self.revisions[entry], len(self.rows(entry)))

    def question(self, entry: int) -> str:
        return self.texts[int(self.starts[entry])]

    def meanings(self, entries: Numbers | Sequence[int]) -> Floats:
        """A unit vector for each entry: its phrasings' mean direction, and its body's."""
        entries = np.asarray(entries, np.intp)
        meanings = unit(self.vectors[self.starts[entries]])
        for place in np.flatnonzero(self.starts[entries + 1] - self.starts[entries] > 1):
            meanings[place] = unit(unit(self.vectors[self.rows(entries[place])]).sum(axis=0))
        if posts := [place for place, it in enumerate(entries.tolist()) if it in self.bodies]:
            meanings[posts] = unit(meanings[posts] + unit(self.contexts[entries[posts]]))
        return meanings


def live_entries(
    store: Store, generation: Generation, fields: Collection[str]
) -> Iterator[Indexed]:
    """In order of id. An entry that is written during the scan may be left out."""
    documents = store.scan_documents(generation.name, fields)
    ahead = next(documents, None)
    for record in store.scan_records():
        own = []
        while ahead and ahead.entry_id <= record.id:
            if ahead.revision == record.revision and ahead.entry_id == record.id:
                own.append(ahead)
            ahead = next(documents, None)
        if record.entry and len(own) == len(record.entry.questions):
            yield Indexed(record, own)


def _field(document: Document, name: str) -> Terms:
    value = document.values.get(name)
    return value if isinstance(value, tuple) else ()


def _terms(documents: Sequence[Document]) -> str:
    context = _field(documents[0], CONTEXT_TOKENS)[:_CONTEXT_TERMS]
    return " ".join([*(term for it in documents for term in _field(it, TOKENS)), *context])
