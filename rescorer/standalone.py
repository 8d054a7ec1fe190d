"""The second stage for texts that belong to no collection."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Self

from ingest_plugins.analysis import Analyser
from ingest_plugins.embedding import Embedding
from ingest_plugins.encoder import ENGLISH, MULTILINGUAL, Encoder, Pin, load_encoder, pin_of
from ingest_plugins.lexicons import available_lexicons
from ingest_plugins.plugin import Tools
from ingest_plugins.resources import Resources
from ingest_plugins.tokens import Tokens
from ingest_plugins.writing import is_plain_english
from mappings.progress import Progress
from rescorer.comparer import Comparer, Comparison, shipped_head
from rescorer.matcher import Matcher, shipped_matcher
from rescorer.network import Network
from rescorer.profiles import Phrasing, Profile
from rescorer.ranker import Ranker
from rescorer.scales import scale_of
from rescorer.weighing import shipped_weights


@dataclass(frozen=True, eq=False)
class Standalone:
    resources: Resources
    analyser: Analyser
    matcher: Matcher
    head: Network
    pin: Pin | None
    """None lets each text's language choose between the default encoders."""

    @classmethod
    def shipped(cls, resources: Resources, encoder: str | None, progress: Progress) -> Self:
        analyser = Analyser.on_host(resources, available_lexicons(resources, progress))
        pin = pin_of(encoder, resources) if encoder else None
        return cls(resources, analyser, shipped_matcher(), shipped_head(), pin)

    def encoder_for(self, texts: Sequence[str]) -> Encoder:
        return load_encoder(self._pin_for(texts), self.resources)

    def compare(self, pairs: Sequence[tuple[str, str]]) -> list[Comparison]:
        pins = [self._pin_for(pair) for pair in pairs]
        results = {
            pin: iter(
                self._comparer(pin).compare(
                    [pair for pair, it in zip(pairs, pins, strict=True) if it == pin]
                )
            )
            for pin in set(pins)
        }
        return [next(results[pin]) for pin in pins]

    def relevance(self, query: str, documents: Sequence[str]) -> list[float]:
        """For each document, the probability that it is the one that answers the query."""
        if not documents:
            return []
        texts = [query, *documents]
        encoder = self.encoder_for(texts)
        tools, analyses = Tools(encoder, {}, {}), [self.analyser.analyse(text) for text in texts]
        vectors, tokens = (plugin(tools, None).values(analyses) for plugin in (Embedding, Tokens))
        asked, *others = (
            Phrasing(text, one | other, self.analyser)
            for text, one, other in zip(texts, vectors, tokens, strict=True)
        )
        profiles = [Profile.of([it], "", it.text, encoder.dimensions) for it in others]
        ranker = Ranker(self.matcher, shipped_weights(), encoder, scale_of(encoder, self.resources))
        return list(ranker.rank(asked, profiles).scores)

    def _pin_for(self, texts: Sequence[str]) -> Pin:
        return self.pin or (ENGLISH if all(map(is_plain_english, texts)) else MULTILINGUAL)

    @cached_property
    def _comparer(self) -> Callable[[Pin], Comparer]:
        def make(pin: Pin) -> Comparer:
            encoder = load_encoder(pin, self.resources)
            return Comparer(
                self.matcher, self.head, self.analyser, encoder, scale_of(encoder, self.resources)
            )

        return cache(make)
