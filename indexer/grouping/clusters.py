"""Fits TCUSS to a sample of a collection, and describes the clusters."""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from zlib import crc32

import numpy as np

from indexer.grouping.centres import Blend
from indexer.grouping.concepts import Concepts
from indexer.grouping.snapshot import Numbers, Snapshot
from indexer.grouping.tcuss import tcuss
from ingest_plugins.analysis import Analyser
from ingest_plugins.lexicons import Part
from mappings.fields import Floats, unit

_SAMPLE, _SAMPLE_A_CLUSTER = 10_000, 40
# Nouns tell broad topics apart, but narrow ones share theirs ("card lost", "card declined"), so
# the lexicon's weight falls as K grows. Chosen with the constants in `tcuss.py`.
_LEXICON_WEIGHT, _BROAD_TOPICS = 0.5, 20
_DESCRIBED_MEMBERS = 200
_TERMS = 5


def fit_centres(snapshot: Snapshot, analyser: Analyser, k: int | None) -> tuple[Blend, Floats]:
    sample = sample_of(snapshot, k)
    concepts = Concepts.fit([snapshot.terms[it] for it in sample], analyser.word)
    blend = Blend(concepts, lexicon_weight(k))
    texts = blend(snapshot, sample)
    texts = texts[texts.any(axis=1)]
    return blend, centres_of(texts, tcuss(texts, k)) if len(texts) else texts


def sample_of(snapshot: Snapshot, k: int | None) -> Numbers:
    """Distinct texts, chosen by their hashes: a few new entries change only a few of them."""
    by_hash = {
        crc32((snapshot.question(it) + snapshot.bodies.get(it, "")).encode()): it
        for it in range(len(snapshot))
    }
    size = max(_SAMPLE, _SAMPLE_A_CLUSTER * (k or 0))
    return np.array([by_hash[it] for it in heapq.nsmallest(size, by_hash)], np.intp)


def lexicon_weight(k: int | None) -> float:
    return _LEXICON_WEIGHT * math.sqrt(min(_BROAD_TOPICS / (k or _BROAD_TOPICS), 1))


def centres_of(texts: Floats, clusters: Numbers) -> Floats:
    return unit(np.array([texts[clusters == it].mean(axis=0) for it in np.unique(clusters)]))


def describing_terms(
    snapshot: Snapshot, clusters: Sequence[Numbers], analyser: Analyser
) -> list[list[str]]:
    """For each cluster, the words that many of its questions use and few other clusters' do."""
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    shares, overall = [], defaultdict[str, float](float)
    for members in clusters:
        some = members[:: len(members) // _DESCRIBED_MEMBERS + 1].tolist()
        counts: Counter[str] = Counter()
        for text in (analyser.analyse(snapshot.question(it)) for it in some):
            words = {it.term: it.text for it in text.content_words if it.part is not Part.NUMBER}
            counts.update(words.keys())
            for term, spelling in words.items():
                spellings[term][spelling] += 1
        shares.append({term: count / len(some) for term, count in counts.items()})
        for term, share in shares[-1].items():
            overall[term] += share

    def best(own: dict[str, float]) -> list[str]:
        terms = heapq.nlargest(_TERMS, own, key=lambda it: own[it] ** 1.5 / overall[it] ** 0.5)
        return [spellings[term].most_common(1)[0][0] for term in terms]

    return [best(own) for own in shares]
