"""Sentence embeddings as index fields."""

from collections.abc import Sequence

from ingest_plugins import analysis
from ingest_plugins.analysis import Analysis
from ingest_plugins.encoder import Encoder
from ingest_plugins.plugin import Plugin, Role
from mappings.entries import digest_of
from mappings.fields import Field, Floats, Kind, Value, quantise

EMBEDDING = "embedding"
CONTEXT_EMBEDDING = "context_embedding"

_CONTEXT_TOKENS = 64  # An answer says what it is about at its start, and cost grows with length.
_LETTERS_A_CHARACTER = 3  # A Chinese character says about as much as three letters.


class Embedding(Plugin):
    @property
    def fields(self) -> Sequence[Field]:
        return [Field(EMBEDDING, Kind.VECTOR, self.tools.encoder.dimensions)]

    @property
    def fingerprint(self) -> str:
        return digest_of(analysis.VERSION, self.tools.encoder.pin.revision)

    def values(self, texts: Sequence[Analysis]) -> list[dict[str, Value]]:
        readable = [is_readable(text.text, self.tools.encoder) for text in texts]
        kept = [text.text for text, keep in zip(texts, readable, strict=True) if keep]
        vectors, name = iter(quantise(self._encode(kept))), self.fields[0].name
        return [{name: next(vectors)} if keep else {} for keep in readable]

    def _encode(self, texts: list[str]) -> Floats:
        return self.tools.encoder.encode(texts)


class ContextEmbedding(Embedding):
    reads = Role.CONTEXT

    @property
    def fields(self) -> Sequence[Field]:
        dimensions = self.tools.encoder.dimensions
        return [Field(CONTEXT_EMBEDDING, Kind.VECTOR, dimensions, probed_with=EMBEDDING)]

    def _encode(self, texts: list[str]) -> Floats:
        return self.tools.encoder.encode_passages(texts, _CONTEXT_TOKENS)


def is_readable(text: str, encoder: Encoder) -> bool:
    """Texts that are mostly unknown tokens all look alike, so they get no vector."""
    if unread := len(encoder.unread(text)):
        return unread * _LETTERS_A_CHARACTER < sum(map(str.isalnum, text)) - unread
    return any(map(str.isalnum, text))
