"""Trains the head that turns MIMM, the cosine and the contrasts into one probability."""

from collections.abc import Mapping

import numpy as np
from safetensors.numpy import save_file

from mappings.fields import Floats
from rescorer.comparer import Comparer
from rescorer.matcher import WEIGHTS, shipped_matcher
from rescorer.network import Network, logistic_loss
from rescorer.scales import scale_of
from scripts.weights.workshop import Workshop

Sets = Mapping[str, tuple[Floats, Floats]]
"""By name, features and labels."""

UNITS, PULL, MEMBERS = 24, 20.0, 3
# The public sets forgive a changed number or a "not", which a support team would not.
WRITTEN_WEIGHT = 3.0


def train(shop: Workshop) -> None:
    save_file(fit(labelled_features(shop)).to_arrays("head"), WEIGHTS / "comparer.safetensors")


def labelled_features(shop: Workshop) -> Sets:
    sets = {}
    for name, pairs in shop.pairs(for_mimm=False).items():
        encoder = shop.encoder_for(name)
        first, second = (
            shop.encode(encoder, [shop.analyse(getattr(it, side)) for it in pairs]) for side in "ab"
        )
        blank = Network.untrained(np.zeros((1, 1), np.float32), 0)
        comparer = Comparer(
            shipped_matcher(), blank, shop.analyser, encoder, scale_of(encoder, shop.resources)
        )
        evidence = comparer.evidence(
            [(it.a, it.b) for it in pairs], (first * second).sum(axis=1).tolist()
        )
        sets[name] = evidence.features, np.array([it.label for it in pairs], np.float32)
    return sets


def fit(sets: Sets) -> Network:
    features, labels = (np.concatenate(part) for part in zip(*sets.values(), strict=True))
    weights = np.concatenate(
        [
            np.full(len(it[1]), 1 if "." in name else WRITTEN_WEIGHT, np.float32)
            for name, it in sets.items()
        ]
    )
    loss = logistic_loss(labels, weights)
    return Network.mean_of(
        [
            Network.untrained(features, UNITS, seed).fitted(features, loss, pull=PULL, afresh=True)
            for seed in range(MEMBERS)
        ]
    )
