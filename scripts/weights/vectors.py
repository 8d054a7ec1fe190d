"""MIMM's first word vectors: the default encoders' sense of each word, beside word2vec's."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from gensim.models import Word2Vec

from ingest_plugins.analysis import Analysis
from ingest_plugins.encoder import Encoder
from ingest_plugins.writing import HAN
from mappings.fields import Floats, unit
from rescorer.word_vectors import UNKNOWN_ROWS, WordVectors, units_of

DISTILLED, LEARNED = 88, 40
UNITS_A_LANGUAGE = 20_000
LENGTH = 4.0  # Of a vector: large enough that the network's first layer starts out sensitive.


def first_vectors(texts: Sequence[Analysis], english: Encoder, chinese: Encoder) -> WordVectors:
    words = Counter(word for text in texts for word in text.words)
    counts: Counter[str] = Counter()
    spellings: dict[str, str] = {}
    for word, count in words.most_common():
        for name in units_of(word):
            counts[name] += count
            spellings.setdefault(name, name if word.is_chinese else word.text)

    learned = Word2Vec(
        _sentences(texts), vector_size=LEARNED, sg=1, min_count=5, epochs=4, workers=1, seed=0
    ).wv
    vectors: dict[str, Floats] = {}
    for encoder, is_chinese in ((english, False), (chinese, True)):
        names = [name for name, _ in counts.most_common() if bool(HAN.match(name)) == is_chinese]
        names = names[:UNITS_A_LANGUAGE]
        distilled = _principal(encoder.encode([spellings[name] for name in names]), DISTILLED)
        seen = np.array([name in learned for name in names])
        contextual = np.zeros((len(names), LEARNED), np.float32)
        contextual[seen] = _principal(learned[np.array(names)[seen].tolist()], LEARNED)
        joined = unit(np.hstack([distilled, 0.7 * contextual])) * LENGTH
        vectors |= dict(zip(names, joined, strict=True))
    unknown = np.random.default_rng(0).normal(size=(UNKNOWN_ROWS, DISTILLED + LEARNED))
    return WordVectors.from_units(vectors, counts, unit(unknown.astype(np.float32)) * LENGTH)


def _sentences(texts: Sequence[Analysis]) -> list[list[str]]:
    """Each text as words and, if it is Chinese, again as characters."""
    names = {word: units_of(word)[0] for word in {word for text in texts for word in text.words}}
    by_word = [[names[word] for word in text.words] for text in texts]
    return by_word + [found for text in texts if (found := HAN.findall(text.text))]


def _principal(vectors: Floats, dimensions: int) -> Floats:
    """Half whitened, so that what all words share does not drown what tells them apart."""
    centred = unit(vectors) - unit(vectors).mean(axis=0)
    variances, axes = np.linalg.eigh(centred.T @ centred)
    return unit(centred @ axes[:, -dimensions:] / variances[-dimensions:] ** 0.25)
