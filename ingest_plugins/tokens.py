"""Our own tokens for BM25, so that an engine needs no analyzer for either language."""

from collections.abc import Sequence

from ingest_plugins import analysis
from ingest_plugins.analysis import Analysis
from ingest_plugins.plugin import Plugin, Role
from mappings.entries import digest_of
from mappings.fields import Field, Kind, Terms, Value

TOKENS = "tokens"
CONTEXT_TOKENS = "context_tokens"


class Tokens(Plugin):
    @property
    def fields(self) -> Sequence[Field]:
        return [Field(TOKENS, Kind.TOKENS)]

    @property
    def fingerprint(self) -> str:
        return digest_of(analysis.VERSION, self.tools.lexicons.get("wordnet"))

    def values(self, texts: Sequence[Analysis]) -> list[dict[str, Value]]:
        name = self.fields[0].name
        return [{name: tokens} if (tokens := tokens_of(text)) else {} for text in texts]


class ContextTokens(Tokens):
    reads = Role.CONTEXT

    @property
    def fields(self) -> Sequence[Field]:
        return [Field(CONTEXT_TOKENS, Kind.TOKENS, probed_with=TOKENS)]


def tokens_of(text: Analysis) -> Terms:
    """Stop words count only where there is nothing else."""
    tokens = []
    for word in text.content_words or text.words:
        tokens.append(word.term)
        if word.is_chinese and len(word.text) > 1:
            tokens += word.text  # Its characters too: the same phrase is not always cut alike.
    return tuple(tokens)
