"""Fine-tunes the shipped MIMM, and fits the comparer's head to the result."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from importlib.util import find_spec

import numpy as np
from numpy.typing import NDArray

from ingest_plugins.embedding import is_readable
from ingest_plugins.encoder import Encoder
from mappings.errors import NotReadyError
from mappings.fields import Floats
from mappings.progress import Progress
from rescorer.comparer import Comparer, Comparison, shipped_head
from rescorer.examples import Example
from rescorer.matcher import Matcher, shipped_matcher
from rescorer.network import Network, logistic_loss
from rescorer.scales import scale_of
from rescorer.standalone import Standalone

_EPOCHS, _BATCH = 3, 32
_RATE, _WORD_RATE = 1e-3, 4e-3
_HEAD_PULL = 100.0
_FOLDS = 4


def check_can_train() -> None:
    if not find_spec("torch"):
        raise NotReadyError("training needs PyTorch: pip install 'askalike[train]'")


def fine_tuned(examples: Sequence[Example], progress: Progress) -> bytes:
    """Always from the shipped MIMM, which has met no held-out text and no entry since deleted."""
    import torch

    from rescorer.training import Schedule, Trainer

    trainer = Trainer.from_bundle(shipped_matcher().bundle)
    device = "GPU" if next(trainer.network.parameters()).is_cuda else "CPU"
    progress.inform(f"Training MIMM on {len(examples):,} pairs, on the {device}.")
    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # The matrices are small, and a pool spins against searches.
    try:
        trainer.fit(examples, Schedule(_EPOCHS, _BATCH, _RATE, _WORD_RATE), progress)
    finally:
        torch.set_num_threads(threads)
    return trainer.bundle()


class HeldOutPairs:
    """Labelled pairs that MIMM does not train on. They are encoded once, for every model tried."""

    def __init__(
        self, standalone: Standalone, pairs: Sequence[tuple[str, str]], labels: Sequence[bool]
    ) -> None:
        self._standalone, self._pairs = standalone, pairs
        self._labels = np.array(labels, np.float32)
        self._places: dict[Encoder, list[int]] = defaultdict(list)
        for place, pair in enumerate(pairs):
            self._places[standalone.encoder_for(pair)].append(place)
        self._vectors = {
            place: pair
            for encoder, places in self._places.items()
            for place, pair in zip(places, self._encoded(encoder, places), strict=True)
        }

    def compared(self) -> list[Comparison]:
        """By the models in use."""
        everything = np.ones(len(self._pairs), bool)
        found = self._compare(self._standalone.matcher, self._standalone.head, everything)
        return [found[place] for place in range(len(found))]

    def refitted(self, matcher: Matcher) -> tuple[Network, list[Comparison]]:
        """A head for this MIMM, and each pair as compared by a head that was fitted without it."""
        features = np.empty((len(self._pairs), len(shipped_head().mean)), np.float32)
        for comparer, places in self._comparers(matcher, shipped_head()):
            features[places] = comparer.evidence(*self._at(places)).features

        def head_from(chosen: NDArray[np.bool_]) -> Network:
            loss = logistic_loss(self._labels[chosen], np.ones(chosen.sum(), np.float32))
            return shipped_head().fitted(features[chosen], loss, pull=_HEAD_PULL)

        folds = np.arange(len(features)) % _FOLDS
        found: dict[int, Comparison] = {}
        for fold in range(_FOLDS):
            found |= self._compare(matcher, head_from(folds != fold), folds == fold)
        return head_from(folds >= 0), [found[place] for place in range(len(found))]

    def _compare(
        self, matcher: Matcher, head: Network, chosen: NDArray[np.bool_]
    ) -> dict[int, Comparison]:
        found: dict[int, Comparison] = {}
        for comparer, among in self._comparers(matcher, head):
            places = [place for place in among if chosen[place]]
            found |= zip(places, comparer.compare(*self._at(places)), strict=True)
        return found

    def _comparers(self, matcher: Matcher, head: Network) -> Iterator[tuple[Comparer, list[int]]]:
        for encoder, places in self._places.items():
            scale = scale_of(encoder, self._standalone.resources)
            yield Comparer(matcher, head, self._standalone.analyser, encoder, scale), places

    def _at(self, places: list[int]) -> tuple[list[tuple[str, str]], Floats]:
        return [self._pairs[it] for it in places], np.array([self._vectors[it] for it in places])

    def _encoded(self, encoder: Encoder, places: Sequence[int]) -> Floats:
        prepare = self._standalone.analyser.prepare
        texts = [prepare(text) for place in places for text in self._pairs[place]]
        vectors = encoder.encode(texts)
        vectors[[not is_readable(text, encoder) for text in texts]] = 0
        return vectors.reshape(len(places), 2, -1)
