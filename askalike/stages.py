"""Both stages of a collection, wired as one version of its manifest says."""

import threading
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property

import orjson
from cachetools import LRUCache
from safetensors.numpy import load

from indexer.catalog import Catalog, Published
from indexer.retrieval import CACHED_PHRASINGS, Request, Retriever, Shortlist
from ingest_plugins.encoder import ENGLISH
from mappings.candidates import Candidate
from mappings.store import Indexed
from rescorer.comparer import Comparer, shipped_head
from rescorer.evidence import FEATURES
from rescorer.matcher import Matcher, shipped_matcher
from rescorer.network import Network, is_over
from rescorer.profiles import Phrasing, Profile
from rescorer.ranker import Ranker
from rescorer.scales import scale_of
from rescorer.spelling import respelt_query
from rescorer.standalone import Standalone
from rescorer.weighing import RANKER_FEATURES, Weights, shipped_weights

# The names of the models in a manifest. Where one is missing, the shipped model serves.
MIMM, COMPARER, RANKER, CONFIRMED_QUERIES = "mimm", "comparer", "ranker", "confirmed queries"
# Search and compare each have a MIMM of their own, so that training one cannot harm the other.
COMPARERS_MIMM = "comparer's mimm"


class Stages:
    """Each part loads when it is first needed."""

    def __init__(self, catalog: Catalog, published: Published) -> None:
        self.version, self.manifest = published.version, published.manifest
        self.pipeline = catalog.pipeline(self.manifest.active)
        self.retriever = Retriever(catalog.store, self.manifest.active)
        self.encoder = self.pipeline.tools.encoder
        self.scale = scale_of(self.encoder, catalog.resources)
        self._catalog = catalog
        self._profiles: LRUCache[tuple[str, int], Profile] = LRUCache(
            CACHED_PHRASINGS, lambda profile: min(len(profile.phrasings), CACHED_PHRASINGS)
        )
        self._profiling = threading.Lock()

    @cached_property
    def matcher(self) -> Matcher:
        return Matcher(trained) if (trained := self._model(MIMM)) else shipped_matcher()

    @cached_property
    def ranker(self) -> Ranker:
        fitted = self._fitted(RANKER, RANKER_FEATURES)
        weights = Weights.from_bytes(fitted) if fitted else shipped_weights()
        return Ranker(self.matcher, weights, self.encoder, self.scale)

    @cached_property
    def comparers_matcher(self) -> Matcher:
        return Matcher(trained) if (trained := self._model(COMPARERS_MIMM)) else shipped_matcher()

    @cached_property
    def head(self) -> Network:
        fitted = self._fitted(COMPARER, FEATURES)
        return Network.from_arrays(load(fitted), "head") if fitted else shipped_head()

    @cached_property
    def comparer(self) -> Comparer:
        return Comparer(
            self.comparers_matcher, self.head, self.pipeline.analyser, self.encoder, self.scale
        )

    @cached_property
    def standalone(self) -> Standalone:
        """For texts that are not the collection's, and so may be in a language that it lacks."""
        is_open = not self.manifest.active.recipe.encoder_is_set and self.encoder.pin == ENGLISH
        pin = None if is_open else self.encoder.pin
        return Standalone(
            self._catalog.resources, self.pipeline.analyser, self.comparers_matcher, self.head, pin
        )

    def queries(self, texts: Sequence[str]) -> list[Phrasing]:
        analyser = self.pipeline.analyser
        values = self.pipeline.query_values([analyser.analyse(text) for text in texts])
        return [Phrasing(text, it, analyser) for text, it in zip(texts, values, strict=True)]

    def profile(self, indexed: Indexed) -> Profile:
        """An entry's phrasings and then, as if they were phrasings, queries confirmed for it."""
        key = indexed.record.id, indexed.record.revision
        with self._profiling:
            profile = self._profiles.get(key)
        if profile is None:
            entry, analyser = indexed.entry, self.pipeline.analyser
            phrasings = [Phrasing(it.text, it.values, analyser) for it in indexed.documents]
            if confirmed := self._confirmed_queries.get(entry.id):
                phrasings += self.queries(confirmed)
            profile = Profile.of(phrasings, entry.context, entry.answer, self.encoder.dimensions)
            with self._profiling:
                self._profiles[key] = profile
        return profile

    def first_stage(
        self, query: Phrasing, request: Request, depth: int
    ) -> tuple[Phrasing, Request, Shortlist]:
        """A shortlist. If its words show a slip in the query, the query is mended and put again."""
        found = self._shortlist(query, request, depth)
        profiles = [self.profile(it.indexed) for it in found.candidates]
        if (mended := respelt_query(query, profiles, self.matcher.vectors)) is None:
            return query, request, found
        (query,) = self.queries([mended])
        request = replace(request, values=query.values)
        return query, request, self._shortlist(query, request, depth)

    def _shortlist(self, query: Phrasing, request: Request, depth: int) -> Shortlist:
        """The first stage's, and the entries that this very query was confirmed for."""
        found = self.retriever.shortlist(request, depth)
        candidates = list(found.candidates)
        confirmed = self._confirmed_entries.get(_letters(query.text), set())
        if missed := confirmed - {it.indexed.record.id for it in candidates}:
            records = self._catalog.store.read_records(sorted(missed)).values()
            # Each is sought by its own question, so that the request's filter holds for it too.
            for own in self.queries([it.entry.question for it in records if it.entry]):
                nearest = self.retriever.shortlist(replace(request, values=own.values), depth)
                for it in nearest.candidates:
                    if it.indexed.record.id in missed:
                        missed.remove(it.indexed.record.id)
                        candidates.append(Candidate(it.indexed, {}))
        return replace(found, candidates=candidates)

    @cached_property
    def _confirmed_entries(self) -> Mapping[str, set[str]]:
        entries = defaultdict(set)
        for entry_id, queries in self._confirmed_queries.items():
            for query in queries:
                entries[_letters(query)].add(entry_id)
        return entries

    @cached_property
    def _confirmed_queries(self) -> Mapping[str, Sequence[str]]:
        return dict(orjson.loads(self._model(CONFIRMED_QUERIES) or b"{}"))

    def _fitted(self, name: str, features: Sequence[str]) -> bytes | None:
        """None too if another version of askalike fitted it, over other features."""
        fitted = self._model(name)
        return fitted if fitted and is_over(load(fitted), features) else None

    def _model(self, name: str) -> bytes | None:
        return self._catalog.read_blob(key) if (key := self.manifest.models.get(name)) else None


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold())) or text
