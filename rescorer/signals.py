"""What the ranker knows of each entry in a query's shortlist. NaN stands for unknown."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from ingest_plugins.analysis import Word
from ingest_plugins.embedding import EMBEDDING
from ingest_plugins.minhash import SIGNATURE, jaccard
from ingest_plugins.runtime import one_blas_thread
from ingest_plugins.tokens import TOKENS
from ingest_plugins.topics import TOPICS, jensen_shannon
from mappings.fields import Floats, unit
from rescorer.contrasts import numbers_against, opposites_in
from rescorer.local_model import local_scores
from rescorer.matcher import RELEVANT, SAME, Matcher
from rescorer.profiles import Phrasing, Profile
from rescorer.scales import Scale
from rescorer.word_vectors import WordVectors

PARTS = {
    "embedding": ("nearest", "behind nearest", "crowding"),
    "phrasings": ("three nearest", "mean", "centroid", "behind centroid", "coherence"),
    "local model": ("local meaning", "local words"),
    "words": ("grams", "word pairs", "terms", "usual terms"),
    "mimm's word vectors": ("query covered", "phrasing covered", "context covers"),
    "answer": ("context", "context terms"),
    "mimm": ("mimm relevant", "mimm same"),
    "minhash": ("minhash",),
    "topics": ("topics",),
    "contrasts": ("numbers differ", "codes found", "opposites", "negation differs"),
    "setting": ("size", "usual size", "has context", "chinese", "query words"),
}
SIGNALS = tuple(chain(*PARTS.values()))

# These compare words, so they say nothing across languages.
_BY_WORDS = [
    SIGNALS.index(name)
    for name in (
        *PARTS["words"],
        *PARTS["mimm"],
        "minhash",
        "topics",
        "context terms",
        *PARTS["mimm's word vectors"],
    )
]
_COVERING_PHRASINGS = 3
_MOST_WORDS = 60


@dataclass(frozen=True, slots=True, eq=False)
class Signals:
    values: Floats
    """[entries, `SIGNALS`]"""
    nearest: Sequence[Phrasing]
    """Each entry's phrasing that is most like the query."""


@one_blas_thread
def signals_of(
    query: Phrasing, profiles: Sequence[Profile], matcher: Matcher, scale: Scale
) -> Signals:
    rescale = partial(scale, chinese=query.is_chinese) if EMBEDDING in query.values else np.asarray
    vector = query.vector(EMBEDDING)
    if vector is None:
        vector = np.zeros(profiles[0].vectors.shape[1], np.float32)
    cosines = [_likeness(query, vector, profile, rescale) for profile in profiles]
    ordered = [np.argsort(-it, kind="stable") for it in cosines]
    cosines = [it[order] for it, order in zip(cosines, ordered, strict=True)]
    near = [
        [profile.phrasings[row] for row in order[:_COVERING_PHRASINGS].tolist()]
        for profile, order in zip(profiles, ordered, strict=True)
    ]
    nearest = [each[0] for each in near]
    local = local_scores(query, vector, profiles, ordered, cosines, rescale)
    logits = matcher.logits([(query.analysis, it.analysis) for it in nearest]).clip(-6, 6)
    best = np.array([it[0] for it in cosines])
    means = np.array([it.mean() for it in cosines])
    coherence = np.array([it.coherence or 1 for it in profiles], np.float32)
    coherence = np.sqrt(rescale(coherence**2).clip(0.05))
    contexts = [
        np.nan if (it := each.context_vector) is None or not vector.any() else it @ vector
        for each in profiles
    ]
    sizes = np.log([len(it) for it in cosines])
    columns = {
        "nearest": best,
        "behind nearest": best - best.max(),
        "crowding": local.crowding,
        "three nearest": [it[:3].mean() for it in cosines],
        "mean": means,
        "centroid": means / coherence,
        "behind centroid": means / coherence - (means / coherence).max(),
        "coherence": coherence,
        "local meaning": local.by_meaning,
        "local words": local.by_meaning_and_words,
        "grams": local.best_grams,
        "word pairs": local.best_words,
        "context": rescale(np.array(contexts, np.float32)),
        "mimm relevant": logits[:, RELEVANT],
        "mimm same": logits[:, SAME],
        "minhash": [_minhash(query, it) for it in nearest],
        "topics": _topics(query, nearest),
        "numbers differ": [bool(numbers_against(query.traits, it.traits)) for it in nearest],
        "opposites": [bool(opposites_in(query.traits, it.traits)) for it in nearest],
        "negation differs": [
            bool(query.traits.negations) != bool(it.traits.negations) for it in nearest
        ],
        "size": sizes.clip(max=5),
        "usual size": min(sizes.mean(), 5),
        "has context": [it.context is not None for it in profiles],
        "chinese": query.is_chinese,
        "query words": math.log1p(min(len(query.analysis.words), _MOST_WORDS)),
        **_shared_terms(query, profiles, matcher.vectors),
        **_coverage(query, profiles, near, matcher.vectors),
    }
    values = np.empty((len(profiles), len(SIGNALS)), np.float32)
    for place, name in enumerate(SIGNALS):
        values[:, place] = columns[name]
    if any(foreign := [it.is_chinese != query.is_chinese for it in nearest]) and vector.any():
        readable = [it.coherence > 0 for it in profiles]
        values = across_languages(values, np.logical_and(foreign, readable))
    return Signals(values, nearest)


def across_languages(values: Floats, foreign: NDArray[np.bool_]) -> Floats:
    """The signals that remain where some entries are not in the query's language."""
    values = values.copy()
    values[np.ix_(foreign, np.array(_BY_WORDS))] = np.nan
    values[:, SIGNALS.index("local words")] = values[:, SIGNALS.index("local meaning")]
    return values


def _likeness(
    query: Phrasing, vector: Floats, profile: Profile, rescale: Callable[[Floats], Floats]
) -> Floats:
    """Cosines; or shared terms, where the encoder cannot read one of the two texts."""
    raw = profile.vectors @ vector
    cosines = rescale(raw)
    if not raw.all():
        terms = set(query.terms(TOKENS))
        for row in np.flatnonzero(raw == 0).tolist():
            others = set(profile.phrasings[row].terms(TOKENS))
            cosines[row] = len(terms & others) / math.sqrt(max(len(terms) * len(others), 1))
    return cosines


def _shared_terms(
    query: Phrasing, profiles: Sequence[Profile], vectors: WordVectors
) -> dict[str, Floats]:
    terms = list(dict.fromkeys(query.terms(TOKENS)))[:_MOST_WORDS] or [""]
    rarities = {word.term: vectors.rarity(word) for word in query.analysis.words}
    shares = np.array(
        [[it.term_shares.get(term, 0) for term in terms] for it in profiles], np.float32
    )
    in_context = np.array([[term in it.context_terms for term in terms] for it in profiles])
    found = (shares > 0) | in_context
    # A term counts for more if it is rare in the language, and if few of the rivals have it.
    rarity = np.array([rarities.get(term, 0.25) for term in terms], np.float32)
    weights = rarity / np.sqrt(np.maximum(found.sum(axis=0), 1)) / (rarity.sum() + 1e-6)
    is_code = np.array([any(map(str.isdigit, term)) for term in terms])
    return {
        "terms": (shares > 0) @ weights,
        "usual terms": np.sqrt(shares) @ weights,
        "context terms": np.where([bool(it.context) for it in profiles], found @ weights, np.nan),
        "codes found": (found @ (weights * is_code) * len(terms)).clip(max=1.5),
    }


def _coverage(
    query: Phrasing,
    profiles: Sequence[Profile],
    near: Sequence[Sequence[Phrasing]],
    vectors: WordVectors,
) -> dict[str, list[float]]:
    """How much of one text the other says in some way, by MIMM's word vectors."""
    numbers: dict[Word, int] = {}

    def numbered(*texts: Phrasing) -> list[int]:
        return [numbers.setdefault(word, len(numbers)) for it in texts for word in it.key_words]

    asked = numbered(query)
    groups = [
        (numbered(*each), numbered(each[0]), numbered(it.context) if it.context else [])
        for it, each in zip(profiles, near, strict=True)
    ]
    names = "query covered", "phrasing covered", "context covers"
    if not asked:
        return {name: [0.0] * len(profiles) for name in names}
    directions = vectors.directions(list(numbers))
    rarity = np.array([vectors.rarity(word) for word in numbers], np.float32) + 1e-3
    alike = (directions @ directions[asked].T).clip(0)  # [all words, the query's words]
    weights, nearest_asked = rarity[asked] / rarity[asked].sum(), alike.max(axis=1)
    rows = [
        (
            alike[several].max(axis=0, initial=0) @ weights,
            nearest_asked[best] @ rarity[best] / (rarity[best].sum() + 1e-6),
            alike[several + context].max(axis=0) @ weights if context else np.nan,
        )
        for several, best, context in groups
    ]
    return dict(zip(names, map(list, zip(*rows, strict=True)), strict=True))


def _minhash(query: Phrasing, other: Phrasing) -> float:
    first, second = query.values.get(SIGNATURE), other.values.get(SIGNATURE)
    if isinstance(first, bytes) and isinstance(second, bytes):
        return jaccard(np.frombuffer(first, np.uint32), np.frombuffer(second, np.uint32))
    return np.nan


def _topics(query: Phrasing, others: Sequence[Phrasing]) -> Floats | float:
    if (own := query.vector(TOPICS)) is None:
        return np.nan
    roots = np.array([it.values.get(TOPICS, np.zeros(len(own), np.int8)) for it in others])
    return np.where(roots.any(axis=1), 1 - jensen_shannon(own**2, unit(roots) ** 2), np.nan)
