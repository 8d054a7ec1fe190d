"""Trains MIMM and packs it for `rescorer.matcher`. Needs PyTorch."""

import io
import random
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Self

import numpy as np
import torch
from safetensors.numpy import load, save
from torch import Tensor, nn
from torch.nn import functional

from mappings.fields import Floats
from mappings.progress import Progress
from rescorer.examples import Example
from rescorer.matcher import INPUTS, SAME, Batch, TextPair, batches_by_length
from rescorer.mimm import Mimm, Shape, contrastive_loss
from rescorer.word_vectors import WordVectors

_NETWORK = "network."
_CONTRASTIVE_SHARE = 0.5
# Some hosts have no WordNet. A share of batches is shown only which words are the same.
_WITHOUT_LEXICON = 0.15
_WARM_UP = 0.1


@dataclass(frozen=True, slots=True)
class Schedule:
    epochs: int
    batch: int = 64
    rate: float = 2e-3
    word_rate: float = 2e-3
    seed: int = 0


class Trainer:
    def __init__(self, vectors: WordVectors, network: Mimm) -> None:
        self._device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        self._vectors = vectors
        table = torch.from_numpy(vectors.table)
        self._table = nn.Parameter(table.to(self._device))
        self.network = network.to(self._device)

    @classmethod
    def from_bundle(cls, bundle: bytes) -> Self:
        arrays = load(bundle)
        vectors = WordVectors(arrays)
        network = Mimm(Shape(arrays["levels"].shape[1]))
        network.load_state_dict(
            {name: torch.tensor(arrays[_NETWORK + name]) for name in network.state_dict()}
        )
        return cls(vectors, network)

    def fit(self, examples: Sequence[Example], schedule: Schedule, progress: Progress) -> None:
        shuffler = random.Random(schedule.seed)
        torch.manual_seed(schedule.seed)
        optimisers = [
            torch.optim.AdamW(self.network.parameters(), schedule.rate, fused=True),
            torch.optim.SparseAdam([self._table], schedule.word_rate),
        ]
        steps = schedule.epochs * -(-len(examples) // schedule.batch)

        def rate_at(step: int) -> float:
            return min((step + 1) / (_WARM_UP * steps + 1), 1 - step / steps)

        rates = [torch.optim.lr_scheduler.LambdaLR(it, rate_at) for it in optimisers]
        progress.begin("Training MIMM", steps)
        self.network.train()
        for _ in range(schedule.epochs):
            shuffled = shuffler.sample(examples, len(examples))
            batches = list(batches_by_length([it.pair for it in shuffled], schedule.batch))
            for indices in shuffler.sample(batches, len(batches)):
                with_lexicon = shuffler.random() >= _WITHOUT_LEXICON
                loss = self._loss([shuffled[index] for index in indices], with_lexicon)
                loss.backward()  # type: ignore[no-untyped-call]
                nn.utils.clip_grad_norm_(self.network.parameters(), 1.0)
                for optimiser, rate in zip(optimisers, rates, strict=True):
                    optimiser.step()
                    optimiser.zero_grad()
                    rate.step()
                progress.advance(1)

    @torch.no_grad()
    def logits(self, pairs: Sequence[TextPair]) -> Floats:
        self.network.eval()
        result = np.empty((len(pairs), 2), np.float32)
        for indices in batches_by_length(pairs, 64):
            batch = Batch.of([pairs[index] for index in indices])
            result[indices] = self.network(*self._tensors(batch))[0].cpu().numpy()
        return result

    def bundle(self) -> bytes:
        """The word vectors, the network as ONNX, and its weights for further training."""
        network = Mimm(self.network.shape).eval()
        network.load_state_dict(self.network.state_dict())
        weights = {_NETWORK + name: it.numpy() for name, it in network.state_dict().items()}
        vectors = self._vectors.with_table(self._table.detach().cpu().numpy())
        return save(vectors.arrays | weights | {"onnx": np.frombuffer(_onnx(network), np.uint8)})

    def _loss(self, examples: Sequence[Example], with_lexicon: bool) -> Tensor:
        *texts, lexical = self._tensors(Batch.of([example.pair for example in examples]))
        logits, distances, _ = self.network(*texts, lexical if with_lexicon else lexical.floor())
        labels = np.array([(it.same, it.relevant) for it in examples], np.float32)  # None is NaN.
        targets = torch.from_numpy(np.nan_to_num(labels)).to(self._device)
        known = torch.from_numpy(~np.isnan(labels)).to(self._device)
        read_out = functional.binary_cross_entropy_with_logits(logits, targets, reduction="none")
        contrastive = contrastive_loss(distances, targets[:, SAME]) * known[:, SAME]
        return ((read_out * known).sum(dim=1) + _CONTRASTIVE_SHARE * contrastive).mean()

    def _tensors(self, batch: Batch) -> list[Tensor]:
        def tensor(values: object) -> Tensor:
            return torch.as_tensor(values, device=self._device)

        rows = [self._vectors.rows_of(word) for word in batch.words]
        starts = np.cumsum([0, *map(len, rows[:-1])])
        vectors = functional.embedding_bag(
            tensor(list(chain(*rows))), self._table, tensor(starts), sparse=True
        )
        first, second = (
            functional.embedding(tensor(it), vectors) for it in (batch.first, batch.second)
        )
        return [
            first,
            tensor(batch.first_parts),
            second,
            tensor(batch.second_parts),
            tensor(batch.lexical),
        ]


def _onnx(network: Mimm) -> bytes:
    def text(words: int) -> tuple[Tensor, Tensor]:
        return torch.ones(1, words, network.shape.dimensions), torch.ones(1, words).long()

    first, second = {0: "pairs", 1: "first_words"}, {0: "pairs", 1: "second_words"}
    axes = first, first, second, second, first | {2: "second_words"}
    file = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            network,
            (*text(3), *text(4), torch.zeros(1, 3, 4)),
            file,  # type: ignore[arg-type]
            input_names=list(INPUTS),
            output_names=["logits", "distance", "similarity"],
            dynamic_axes=dict(zip(INPUTS, axes, strict=True)),
            opset_version=17,
            dynamo=False,  # The newer exporter needs another package, and records local paths.
        )
    return file.getvalue()
