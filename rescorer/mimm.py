"""MIMM: a Siamese BiLSTM in which the two texts meet twice, before the LSTM and after it.

After Ding, Liu, Zhang, Hu and Liu, "A Novel Discrimination Structure for Assessing Text Semantic
Similarity" (2022). This module needs PyTorch; `rescorer.matcher` runs the exported network.

Departures, which have not been measured one by one:

- The weights of the parts of speech are learned, starting from the paper's two classes.
- Word similarity is the larger of the lexicon's and the vectors' cosine, because a lexicon lacks
  most product words and most of what they mean. Its softmax has a learned temperature.
- The LSTM also reads each word's difference from its matching vector, and its best similarity.
- Maxima over the LSTM's states are pooled beside the differential attention.
- Two read-outs follow the text vectors, for "asks the same" and for "is answered by the same
  entry". They are trained together with the contrastive loss on the vectors' distance.

Shapes: B pairs, M and N words in the first and second text, D word dimensions, H LSTM units.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from ingest_plugins.lexicons import Part

_KEY_PARTS = (Part.NOUN, Part.VERB, Part.PRONOUN, Part.ADJECTIVE, Part.ADVERB, Part.NUMBER)
_MARGIN = 1.0
_NEVER = -1e4  # The score of padding, ahead of a softmax or a maximum.


@dataclass(frozen=True, slots=True)
class Shape:
    dimensions: int
    inputs: int = 96
    hidden: int = 64
    dropout: float = 0.15
    matching: bool = True
    """With only this, the network is the paper's M1."""
    differential_attention: bool = True
    """With only this, M2. With both, M3. With neither, a plain Siamese BiLSTM."""


def weigh_parts(parts: Tensor, mask: Tensor, log_weights: Tensor) -> Tensor:
    """Each word's share of its text, [B, M]. Shares sum to one."""
    return _masked_softmax(log_weights[parts], mask)


def word_similarity(first: Tensor, second: Tensor, lexical: Tensor) -> Tensor:
    """SIM, [B, M, N]."""
    cosines = functional.normalize(first, dim=-1) @ functional.normalize(second, dim=-1).transpose(
        1, 2
    )
    return torch.maximum(lexical, cosines)


def matching_vectors(similarity: Tensor, other: Tensor, other_mask: Tensor) -> Tensor:
    """Each word as the other text would put it, [B, M, D], from that text's weighted vectors."""
    return _masked_softmax(similarity, other_mask[:, None]) @ other


def feature_differences(first: Tensor, second: Tensor) -> Tensor:
    """FD, the Manhattan distance between every two states, [B, M, N]."""
    return (first[:, :, None] - second[:, None]).abs().sum(dim=-1)


def differential_attention(
    states: Tensor, differences: Tensor, mask: Tensor, other_mask: Tensor
) -> Tensor:
    """A text's vector, [B, 2H], in which the states least like the other text count most."""
    mean = (differences * other_mask[:, None]).sum(dim=-1) / other_mask.sum(dim=-1, keepdim=True)
    return (_masked_softmax(mean, mask)[:, :, None] * states).sum(dim=1)


def contrastive_loss(distances: Tensor, same: Tensor) -> Tensor:
    """For each pair: draws the same together, and pushes the rest out to the margin."""
    return (same * distances**2 + (1 - same) * (_MARGIN - distances).clamp(min=0) ** 2) / 2


class BiLstm(nn.Module):
    """Reverses each text within its own length, so that padding changes no state."""

    def __init__(self, inputs: int, hidden: int) -> None:
        super().__init__()
        self.forwards = nn.LSTM(inputs, hidden, batch_first=True)
        self.backwards = nn.LSTM(inputs, hidden, batch_first=True)

    def forward(self, inputs: Tensor, mask: Tensor) -> Tensor:
        reverse = (mask.sum(dim=1, keepdim=True) - mask.cumsum(dim=1)).long()[:, :, None]
        ahead = self.forwards(inputs)[0]
        behind = self.backwards(inputs.gather(1, reverse.expand_as(inputs)))[0]
        return torch.cat([ahead, behind.gather(1, reverse.expand_as(behind))], dim=-1)


class Mimm(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape = shape
        self.part_weights = nn.Parameter(torch.tensor([0.4 * (it in _KEY_PARTS) for it in Part]))
        self.log_sharpness = nn.Parameter(torch.tensor(2.3))
        self.log_attention = nn.Parameter(torch.tensor(-2.0))
        self.dropout = nn.Dropout(shape.dropout)
        self.project = nn.Linear(shape.dimensions * (3 if shape.matching else 1), shape.inputs)
        self.project_matches = nn.Linear(2, shape.inputs, bias=False)
        self.lstm = BiLstm(shape.inputs, shape.hidden)
        pooled = 4 * shape.hidden
        self.read_out = nn.Sequential(
            nn.Linear(3 * pooled, 2 * shape.hidden), nn.ReLU(), nn.Linear(2 * shape.hidden, 2)
        )

    def forward(
        self,
        first: Tensor,  # [B, M, D] word vectors
        first_parts: Tensor,  # [B, M]; negative for padding
        second: Tensor,
        second_parts: Tensor,
        lexical: Tensor,  # [B, M, N] similarity by the lexicon
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The two logits [B, 2], the distance [B], and SIM. Symmetric in the two texts."""
        masks = (first_parts >= 0).float(), (second_parts >= 0).float()
        similarity = word_similarity(first, second, lexical)
        first, second = self._weighted(first, first_parts), self._weighted(second, second_parts)
        states = (
            self.lstm(self._inputs(first, second, similarity, lexical, masks[1]), masks[0]),
            self.lstm(
                self._inputs(
                    second, first, similarity.transpose(1, 2), lexical.transpose(1, 2), masks[0]
                ),
                masks[1],
            ),
        )
        if self.shape.differential_attention:
            differences = feature_differences(*states) * self.log_attention.exp()
        else:
            differences = torch.zeros_like(similarity)  # Which attends to all states alike.
        one = differential_attention(states[0], differences, masks[0], masks[1])
        other = differential_attention(states[1], differences.transpose(1, 2), masks[1], masks[0])
        distance = ((one - other).square().sum(dim=-1) + 1e-8).sqrt()

        one = torch.cat([one, _masked_max(states[0], masks[0][:, :, None], dim=1)], dim=-1)
        other = torch.cat([other, _masked_max(states[1], masks[1][:, :, None], dim=1)], dim=-1)
        together = torch.cat([(one - other).abs(), one * other, (one + other) / 2], dim=-1)
        return self.read_out(self.dropout(together)), distance, similarity

    def _weighted(self, vectors: Tensor, parts: Tensor) -> Tensor:
        mask = (parts >= 0).float()
        shares = weigh_parts(parts.clamp(min=0), mask, self.part_weights)
        # Times the length, so that a word is as loud in a long text as in a short one.
        return vectors * (shares * mask.sum(dim=1, keepdim=True))[:, :, None]

    def _inputs(
        self, own: Tensor, other: Tensor, similarity: Tensor, lexical: Tensor, other_mask: Tensor
    ) -> Tensor:
        if not self.shape.matching:
            return functional.relu(self.project(self.dropout(own)))
        matches = matching_vectors(similarity * self.log_sharpness.exp(), other, other_mask)
        joined = torch.cat([own, matches, (own - matches).abs()], dim=-1)
        best = [_masked_max(it, other_mask[:, None], dim=2) for it in (similarity, lexical)]
        matched = self.project_matches(2 * torch.stack(best, dim=-1) - 1)
        inputs: Tensor = self.dropout(functional.relu(self.project(joined) + matched))
        return inputs


def _masked_softmax(scores: Tensor, mask: Tensor) -> Tensor:
    return (scores + (1 - mask) * _NEVER).softmax(dim=-1)


def _masked_max(values: Tensor, mask: Tensor, dim: int) -> Tensor:
    return (values + (1 - mask) * _NEVER).max(dim=dim).values
