"""Trains the head that turns MIMM, the encoder and the contrasts into one probability."""

from collections.abc import Mapping

import numpy as np
from safetensors.numpy import save_file

from mappings.fields import Floats
from rescorer.evidence import MEASURES, SETTINGS, Examiner
from rescorer.matcher import WEIGHTS, shipped_matcher
from rescorer.network import Network, logistic_loss
from rescorer.scales import scale_of
from scripts.weights.workshop import PUBLIC_PAIRS, Workshop

Sets = Mapping[str, tuple[Floats, Floats]]
"""By name, features and labels."""

# Chosen by cross-validation over the training pairs, and by leaving each Chinese set out in turn.
UNITS, PULL = 8, 100.0
WRITTEN_WEIGHT = 2.0  # These are few, and nearest to what a support team sees.
SET_WEIGHTS = dict.fromkeys(PUBLIC_PAIRS, 1.0) | {
    "zh pool": 5.0,  # Fewer still, and real.
    "zh": 1.0,  # Written to mislead: more of them teaches that unlike wording means a duplicate.
}


def train(shop: Workshop) -> None:
    save_file(fit(labelled_features(shop)).to_arrays("head"), WEIGHTS / "comparer.safetensors")


def labelled_features(shop: Workshop) -> Sets:
    sets = {}
    for name, pairs in shop.pairs(for_mimm=False).items():
        encoder = shop.encoder_for(name)
        examiner = Examiner(
            shipped_matcher(), shop.analyser, encoder, scale_of(encoder, shop.resources)
        )
        evidence = examiner.evidence(
            [(it.a, it.b) for it in pairs], shop.encode_pairs(encoder, pairs)
        )
        sets[name] = evidence.features, np.array([it.label for it in pairs], np.float32)
    return sets


def fit(sets: Sets) -> Network:
    features, labels = (np.concatenate(part) for part in zip(*sets.values(), strict=True))
    weights = [[SET_WEIGHTS.get(name, WRITTEN_WEIGHT)] * len(it[1]) for name, it in sets.items()]
    loss = logistic_loss(labels, np.concatenate(weights).astype(np.float32))
    return Network.untrained(features, UNITS).fitted(
        features, loss, pull=PULL, afresh=True, signs=_signs()
    )


def _signs() -> list[int]:
    """A word without a match must never count for a pair, whatever the written pairs suggest: half
    of their free rewordings are positive, but nearly all such pairs in a real collection are not.
    """
    against = [-int("left over" in name and name != "nothing left over") for name in MEASURES]
    return [sign * ("familiar" not in setting) for setting in SETTINGS for sign in against]
