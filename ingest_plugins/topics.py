"""WMF-LDA: topics over words that were first merged by meaning and filtered by part of speech.

After Zhang, Lu and Du, "Text Similarity Calculation Based on WMF_LDA Topic Model" (2018).

1. Filter: keep nouns and verbs.
2. Merge: words whose vectors are close become one word.
3. Fit LDA, and compare texts by the Jensen-Shannon distance between their topic distributions.

Departures:

- Word vectors come from the collection's encoder, since an FAQ is too small to learn them.
  They are centred, or the multilingual encoder would merge a fifth of all Chinese words into one.
- A text's topics are found by expectation maximisation from a uniform start. gensim starts from
  random values, which would give one text two vectors.
- Distributions are stored as square roots. Their cosine is then the Bhattacharyya coefficient,
  which orders neighbours nearly as Jensen-Shannon does, and which a vector index can search.
"""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import orjson
from safetensors.numpy import load, save

from ingest_plugins import analysis
from ingest_plugins.analysis import Analysis, Word
from ingest_plugins.lexicons import Part
from ingest_plugins.plugin import Plugin, Tools
from mappings.entries import digest_of, digest_of_bytes
from mappings.fields import Field, Floats, Kind, Value, quantise, unit

TOPICS = "topics"
FEWEST_TEXTS = 20
MOST_TOPICS = 48

_MOST_WORDS = 3_000
_TEXT_VISITS = 6_000  # Bounds the time of a fit: passes times texts.
_MERGE_COSINE = 0.7  # The paper's 0.5 suits word2vec. Below this, groups drift from one meaning.
_BETA = 0.01
_INFERENCE_STEPS = 8


@dataclass(frozen=True, slots=True, eq=False)
class TopicModel:
    merged: dict[str, int]
    """From each term to the merged word that stands for it."""
    likelihoods: Floats
    """[merged words, topics]"""

    @classmethod
    def fit(
        cls,
        texts: Sequence[Analysis],
        encode: Callable[[list[str]], Floats],
        *,
        topics: int,
        passes: int,
        most_words: int = _MOST_WORDS,
        merge_cosine: float = _MERGE_COSINE,
        keep: Callable[[Word], bool] | None = None,
        seed: int = 0,
    ) -> Self | None:
        from gensim.models import LdaModel

        kept = [list(filter(keep or _is_noun_or_verb, text.words)) for text in texts]
        spellings = {word.term: word.text for words in kept for word in words}
        spread = Counter(term for words in kept for term in dict.fromkeys(w.term for w in words))
        terms = [term for term, count in spread.most_common(most_words) if count > 1]
        if len(terms) < topics:
            return None
        vectors = encode([spellings[term] for term in terms])
        merged = _merge(terms, unit(vectors - vectors.mean(axis=0)), merge_cosine)
        bags = [Counter(merged[w.term] for w in words if w.term in merged) for words in kept]
        lda = LdaModel(
            [list(bag.items()) for bag in bags if bag],
            num_topics=topics,
            id2word={number: str(number) for number in merged.values()},
            eta=_BETA,
            passes=passes,
            chunksize=max(len(bags) // 4, 1),
            iterations=20,
            eval_every=None,
            random_state=seed,
        )
        return cls(merged, np.ascontiguousarray(lda.get_topics().T, np.float32))

    def distributions(self, texts: Sequence[Analysis]) -> Floats:
        """[texts, topics]; zeros for a text with no known word."""
        bags = [
            Counter(self.merged[word.term] for word in text.words if word.term in self.merged)
            for text in texts
        ]
        sizes = np.array([len(bag) for bag in bags])
        result = np.zeros((len(texts), self.likelihoods.shape[1]), np.float32)
        if not sizes.any():
            return result
        likelihoods = self.likelihoods[[word for bag in bags for word in bag]]  # [words, topics]
        counts = np.array([count for bag in bags for count in bag.values()], np.float32)[:, None]
        known = sizes[sizes > 0]
        starts = np.cumsum(known) - known
        shares = np.ones((len(known), result.shape[1]), np.float32)
        for _ in range(_INFERENCE_STEPS):
            joint = likelihoods * np.repeat(shares, known, axis=0)
            joint *= counts / joint.sum(axis=1, keepdims=True)
            shares[:] = np.add.reduceat(joint, starts) + 1 / result.shape[1]
        result[sizes > 0] = shares / shares.sum(axis=1, keepdims=True)
        return result

    def to_bytes(self) -> bytes:
        merged = np.frombuffer(orjson.dumps(self.merged), np.uint8)
        return save({"merged": merged, "likelihoods": self.likelihoods})

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        arrays = load(data)
        return cls(orjson.loads(arrays["merged"].tobytes()), arrays["likelihoods"])


class Topics(Plugin):
    def __init__(self, tools: Tools, fitted: bytes | None) -> None:
        super().__init__(tools, fitted)
        self._model = TopicModel.from_bytes(fitted) if fitted else None

    @classmethod
    def fit(cls, tools: Tools, sample: Sequence[Analysis]) -> bytes | None:
        if len(sample) < FEWEST_TEXTS:
            return None
        model = TopicModel.fit(
            sample[:_TEXT_VISITS],
            tools.encoder.encode,
            topics=min(MOST_TOPICS, math.isqrt(len(sample))),
            passes=min(max(_TEXT_VISITS // len(sample), 1), 5),
        )
        return model.to_bytes() if model else None

    @property
    def fields(self) -> Sequence[Field]:
        return [Field(TOPICS, Kind.VECTOR, self._model.likelihoods.shape[1])] if self._model else []

    @property
    def fingerprint(self) -> str:
        fitted = self.fitted and digest_of_bytes(self.fitted)
        return digest_of(analysis.VERSION, self.tools.lexicons.get("wordnet"), fitted)

    def values(self, texts: Sequence[Analysis]) -> list[dict[str, Value]]:
        if not self._model:
            return [{} for _ in texts]
        roots = quantise(np.sqrt(self._model.distributions(texts)))
        return [{TOPICS: root} if root.any() else {} for root in roots]


def jensen_shannon(first: Floats, second: Floats) -> Floats:
    """The distance, from 0 to 1, between distributions along the last axis."""

    def entropy(shares: Floats) -> Floats:
        bits: Floats = -(shares * np.log2(np.maximum(shares, 1e-30))).sum(axis=-1)
        return bits

    divergence = entropy((first + second) / 2) - (entropy(first) + entropy(second)) / 2
    distance: Floats = np.sqrt(np.maximum(divergence, 0))
    return distance


def _is_noun_or_verb(word: Word) -> bool:
    return word.part in (Part.NOUN, Part.VERB)


def _merge(terms: list[str], vectors: Floats, threshold: float) -> dict[str, int]:
    """Commoner words, which come first, take in the words near them. Merges never chain."""
    groups = np.full(len(terms), -1)
    count = 0
    for leader in range(len(terms)):
        if groups[leader] < 0:
            near = vectors[leader:] @ vectors[leader] >= threshold
            groups[leader:][near & (groups[leader:] < 0)] = count
            groups[leader] = count
            count += 1
    return dict(zip(terms, groups.tolist(), strict=True))
