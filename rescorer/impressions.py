"""Two small models that see a pair whole, and feed the comparer's head."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from safetensors.numpy import load_file

from mappings.fields import Floats
from rescorer.matcher import WEIGHTS
from rescorer.network import Network, sigmoid

IMPRESSIONS = WEIGHTS / "impressions.safetensors"


@dataclass(frozen=True, slots=True, eq=False)
class Impressions:
    hidden: Floats
    biases: Floats
    outputs: Floats
    familiarity: Network

    def of_vectors(self, vectors: Floats) -> Floats:
        """A logit from the English encoder's vectors, [pairs, 2, 384]. Not every direction in
        which two questions differ matters as much, though a cosine counts them alike."""
        logits: Floats = (vector_features(vectors) @ self.hidden + self.biases).clip(
            0
        ) @ self.outputs
        return logits

    def of_words(self, mean_word_vectors: Floats) -> Floats:
        """How like MIMM's main training sets a pair is, and so how far MIMM can be trusted."""
        return sigmoid(self.familiarity.logits(mean_word_vectors))


def vector_features(vectors: Floats) -> Floats:
    """Symmetric in the two texts. The factors bring each part to about one."""
    first, second = vectors[:, 0], vectors[:, 1]
    return np.hstack([30 * np.abs(first - second), 200 * first * second, 10 * (first + second)])


@cache
def shipped_impressions() -> Impressions:
    arrays = load_file(IMPRESSIONS)
    hidden, biases, outputs = (
        arrays[it].astype(np.float32) for it in ("hidden", "biases", "outputs")
    )
    return Impressions(hidden, biases, outputs, Network.from_arrays(arrays, "familiarity"))
