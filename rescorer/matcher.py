"""Runs a trained MIMM through ONNX Runtime."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load

from ingest_plugins.analysis import Analysis, Word
from ingest_plugins.lexicons import Part
from ingest_plugins.runtime import in_parallel, open_session
from mappings.fields import Floats
from rescorer.word_similarity import fill_similarities
from rescorer.word_vectors import WordVectors

WEIGHTS = Path(__file__).with_name("weights")
INPUTS = ("first", "first_parts", "second", "second_parts", "lexical")
SAME, RELEVANT = 0, 1
"""The columns of MIMM's logits."""

TextPair = tuple[Analysis, Analysis]

MOST_WORDS = 40  # Few questions are longer, and cost grows with its square.

_BATCH = 32
_ALIGNED = 0.6
_NOTHING = Word("", "", Part.OTHER, is_stop=True, is_chinese=False, found=())


@dataclass(frozen=True, slots=True, eq=False)
class Batch:
    """Pairs as padded arrays, for training and for serving alike."""

    words: list[Word]
    first: NDArray[np.int64]
    """[pairs, M] indices into `words`."""
    first_parts: NDArray[np.int64]
    second: NDArray[np.int64]
    second_parts: NDArray[np.int64]
    lexical: Floats

    @classmethod
    def of(cls, pairs: Sequence[TextPair]) -> Self:
        sides = [[_words(pair[side]) for pair in pairs] for side in (0, 1)]
        numbers = {_NOTHING: 0}
        first, second = (_padded(texts, numbers) for texts in sides)
        parts = np.array([word.part for word in numbers] + [-1])
        lexical = np.zeros((len(pairs), first.shape[1], second.shape[1]), np.float32)
        for one, other, matrix in zip(*sides, lexical, strict=True):
            fill_similarities(one, other, matrix)
        return cls(
            list(numbers), first.clip(0), parts[first], second.clip(0), parts[second], lexical
        )


class Matcher:
    def __init__(self, bundle: bytes) -> None:
        self.bundle = bundle
        arrays = load(bundle)
        self.vectors = WordVectors(arrays)
        self._session = open_session(arrays["onnx"].tobytes())

    def logits(self, pairs: Sequence[TextPair]) -> Floats:
        """[pairs, 2]: `SAME` and `RELEVANT`."""
        result = np.empty((len(pairs), 2), np.float32)

        def run(indices: list[int]) -> None:
            result[indices] = self._run([pairs[index] for index in indices], "logits")

        in_parallel(run, list(batches_by_length(pairs, _BATCH)))
        return result

    def alignment(self, first: Analysis, second: Analysis) -> list[tuple[str, str]]:
        """Each content word of the first text that has a close match, with that match."""
        similarity = self._run([(first, second)], "similarity")[0]
        others = _words(second)
        return [
            (word.text, others[row.argmax()].text)
            for word, row in zip(_words(first), similarity, strict=True)
            if not word.is_stop and row.max() >= _ALIGNED
        ]

    def _run(self, pairs: Sequence[TextPair], output: str) -> Floats:
        batch = Batch.of(pairs)
        vectors = np.array([self.vectors.vector_of(word) for word in batch.words])
        first, second = vectors[batch.first], vectors[batch.second]
        arrays = first, batch.first_parts, second, batch.second_parts, batch.lexical
        result: Floats = self._session.run([output], dict(zip(INPUTS, arrays, strict=True)))[0]
        return result


@cache
def shipped_matcher() -> Matcher:
    return Matcher((WEIGHTS / "mimm.safetensors").read_bytes())


def batches_by_length(pairs: Sequence[TextPair], size: int) -> Iterator[list[int]]:
    """Indices in batches that need little padding."""

    def lengths(index: int) -> tuple[int, int]:
        first, second = (min(len(text.words), MOST_WORDS) for text in pairs[index])
        return first // 3, second

    order = sorted(range(len(pairs)), key=lengths)
    return (order[start : start + size] for start in range(0, len(order), size))


def _words(text: Analysis) -> Sequence[Word]:
    return text.words[:MOST_WORDS] or (_NOTHING,)


def _padded(texts: Sequence[Sequence[Word]], numbers: dict[Word, int]) -> NDArray[np.int64]:
    indices = np.full((len(texts), max(map(len, texts))), -1)
    for row, words in zip(indices, texts, strict=True):
        row[: len(words)] = [numbers.setdefault(word, len(numbers)) for word in words]
    return indices
