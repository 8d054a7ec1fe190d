"""Calibrates any encoder's cosines to the scale on which the shipped weights were trained.

Some encoders put unrelated questions at 0.1 and others at 0.8. A few bundled pairs show where an
encoder puts unrelated questions and paraphrases, and cosines are mapped through those two points.
"""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from ingest_plugins.analysis import Analysis
from ingest_plugins.encoder import ENGLISH, MULTILINGUAL, Encoder
from ingest_plugins.resources import Resources
from mappings.entries import digest_of
from mappings.fields import Floats
from rescorer.matcher import WEIGHTS

ANCHORS = WEIGHTS / "anchors.json"


class Scale:
    def __init__(self, encoder: Encoder, resources: Resources) -> None:
        self._encoder, self._resources = encoder, resources
        self._levels = cache(self._measured)

    def __call__(self, cosines: Floats, chinese: bool) -> Floats:
        if self._encoder.pin.revision == (MULTILINGUAL if chinese else ENGLISH).revision:
            return cosines
        language = "zh" if chinese else "en"
        (unrelated, alike), (low, high) = self._levels(language), _anchors()[language]["levels"]
        below = low + (cosines - unrelated) * (high - low) / max(alike - unrelated, 1e-3)
        above = high + (cosines - alike) * (1 - high) / max(1 - alike, 1e-3)
        return np.asarray(np.where(cosines < alike, below, above).clip(-0.2), np.float32)

    def _measured(self, language: str) -> list[float]:
        pairs = _anchors()[language]["pairs"]

        def measure(folder: Path) -> None:
            (folder / "levels.json").write_bytes(orjson.dumps(levels_of(self._encoder, pairs)))

        name = f"scale-{digest_of(self._encoder.pin.revision, pairs)}"
        levels: list[float] = orjson.loads(
            (self._resources.compiled(name, measure) / "levels.json").read_bytes()
        )
        return levels


@cache
def scale_of(encoder: Encoder, resources: Resources) -> Scale:
    return Scale(encoder, resources)


def levels_of(encoder: Encoder, pairs: Sequence[Sequence[str]]) -> list[float]:
    """The mean cosine of unrelated questions, and of paraphrases."""
    first, second = (encoder.encode(texts) for texts in zip(*pairs, strict=True))
    cosines = first @ second.T
    return [
        float(cosines[~np.eye(len(pairs), dtype=bool)].mean()),
        float(cosines.diagonal().mean()),
    ]


def is_chinese(text: Analysis) -> bool:
    """Chinese questions are full of English names, but not the other way round."""
    return 3 * sum(word.is_chinese for word in text.words) > len(text.words)


@cache
def _anchors() -> Any:
    return orjson.loads(ANCHORS.read_bytes())
