"""Semantic MinHash: Jaccard similarity over words enriched with a lexicon's concepts.

After Nawaz, Baig and Khan, "Efficient Textual Similarity using Semantic MinHashing".

1. Drop the stop words.
2. Enrich: add, for each word, the first t words that the lexicon gives under one relation.
3. Sketch the set with k hash functions. The share of equal minima estimates Jaccard similarity.

Departure: the signature is also cut into LSH bands, stored as keywords, so that an index can find
similar texts without comparing every pair.
"""

from collections.abc import Sequence
from functools import lru_cache
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from ingest_plugins import analysis
from ingest_plugins.analysis import Analysis, Word
from ingest_plugins.lexicons import Relation
from ingest_plugins.plugin import Plugin, Tools
from mappings.entries import digest_of
from mappings.fields import Field, Kind, Terms, Value

SIGNATURE = "minhash"
BANDS = "minhash_bands"

Signature = NDArray[np.uint32]

_SCHEME = "affine32"
_SEED = 1
# Sets with a Jaccard similarity of 0.5 share one of 16 bands of 3 with a probability of 0.88.
_BANDS, _ROWS = 16, 3
_BAND_SPANS = [(f"{it:x}%08x", slice(4 * _ROWS * it, 4 * _ROWS * (it + 1))) for it in range(_BANDS)]
_CACHED_WORDS = 100_000


class Sketcher:
    def __init__(self, relation: Relation, concepts: int, hashes: int) -> None:
        from datasketch.minhash import MinHash

        self._relation, self._concepts = relation, concepts
        self._empty = MinHash(hashes, seed=_SEED, scheme=_SCHEME)
        self._word_signature = lru_cache(_CACHED_WORDS)(self._sketch_word)

    def enrich(self, word: Word) -> set[str]:
        return {word.term, *word.related(self._relation)[: self._concepts]}

    def signature(self, text: Analysis) -> Signature | None:
        """None for a text of stop words: empty sets would all look the same."""
        # The signature of a union is the least of its parts' signatures, so words are hashed once.
        parts = [self._word_signature(word) for word in text.content_words]
        return np.minimum.reduce(parts) if parts else None

    def _sketch_word(self, word: Word) -> Signature:
        sketch = self._empty.copy()
        sketch.update_batch([member.encode() for member in self.enrich(word)])
        return np.asarray(sketch.hashvalues, "<u4")


class SemanticMinHash(Plugin):
    def __init__(self, tools: Tools, fitted: bytes | None) -> None:
        super().__init__(tools, fitted)
        self._relation = Relation(str(tools.options["minhash_relation"]))
        self._concepts = int(tools.options["minhash_concepts"])
        self._sketcher = Sketcher(self._relation, self._concepts, _BANDS * _ROWS)

    @property
    def fields(self) -> Sequence[Field]:
        return [Field(SIGNATURE, Kind.BYTES), Field(BANDS, Kind.KEYWORDS)]

    @property
    def fingerprint(self) -> str:
        method = _SCHEME, _SEED, _BANDS, _ROWS, self._relation, self._concepts
        return digest_of(analysis.VERSION, dict(self.tools.lexicons), method)

    def values(self, texts: Sequence[Analysis]) -> list[dict[str, Value]]:
        signatures = (self._sketcher.signature(text) for text in texts)
        stored = (b"" if signature is None else signature.tobytes() for signature in signatures)
        return [{SIGNATURE: data, BANDS: _bands(data)} if data else {} for data in stored]


def jaccard(first: Signature, second: Signature) -> float:
    """The estimate from two signatures."""
    return float(np.count_nonzero(first == second)) / len(first)


def _bands(signature: bytes) -> Terms:
    return tuple([name % crc32(signature[span]) for name, span in _BAND_SPANS])
