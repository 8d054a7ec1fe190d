"""Labelled pairs for training, and how to draw them from groups of phrasings."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from zlib import crc32

import numpy as np

from ingest_plugins.analysis import Analysis
from mappings.fields import Floats
from rescorer.matcher import TextPair

_NEAREST_RIVALS = 12
_BLOCK = 512


@dataclass(frozen=True, slots=True, eq=False)
class Example:
    """A label is None where it is not known."""

    pair: TextPair
    same: bool | None = None
    """Do the two ask the same thing?"""
    relevant: bool | None = None
    """Does one entry answer both?"""


def is_held_out(text: str, one_in: int = 5) -> bool:
    """Some texts never train MIMM, so that they can judge it. Case and punctuation do not count."""
    return crc32("".join(filter(str.isalnum, text.casefold())).encode()) % one_in == 0


def mined_examples(
    texts: Sequence[Analysis], groups: Sequence[int], vectors: Floats, per_text: int
) -> list[Example]:
    """Each text with some of its own group, and with some that the encoder mistakes for them."""
    chance, labels, examples = random.Random(0), np.asarray(groups), []
    for start in range(0, len(texts), _BLOCK):
        for index, cosines in enumerate(vectors[start : start + _BLOCK] @ vectors.T, start):
            own = labels == labels[index]
            others = np.flatnonzero(~own)
            rivals = others[np.argsort(-cosines[others])[:_NEAREST_RIVALS]].tolist()
            if fellows := [it for it in np.flatnonzero(own).tolist() if it != index]:
                for relevant, among in ((True, fellows), (False, rivals)):
                    examples += [
                        Example((texts[index], texts[other]), None if relevant else False, relevant)
                        for other in chance.sample(among, min(per_text, len(among)))
                    ]
    return examples
