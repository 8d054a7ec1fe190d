"""Trains the two models of `rescorer.impressions`, on MIMM's part of the data."""

import numpy as np
import torch
from safetensors.numpy import save_file
from torch import nn

from mappings.fields import Floats
from rescorer.evidence import mean_word_vectors
from rescorer.impressions import IMPRESSIONS, vector_features
from rescorer.matcher import shipped_matcher
from rescorer.network import Network, logistic_loss
from scripts.weights.workshop import Workshop

UNITS, EPOCHS, BATCH, RATE = 256, 7, 256, 2e-3
FAMILIAR = ("qqp.train", "afqmc.train")
PAIRS_A_SET = 4_000


def train(shop: Workshop) -> None:
    save_file(_vector_model(shop) | _familiarity(shop).to_arrays("familiarity"), IMPRESSIONS)


def _vector_model(shop: Workshop) -> dict[str, np.ndarray]:
    sets = [
        it
        for name, it in shop.pairs(for_mimm=True).items()
        if shop.encoder_for(name) is shop.english
    ]
    vectors = np.vstack([shop.encode_pairs(shop.english, pairs) for pairs in sets])
    labels = torch.tensor([float(pair.label) for pairs in sets for pair in pairs])
    torch.manual_seed(0)
    hidden, output = nn.Linear(3 * vectors.shape[2], UNITS), nn.Linear(UNITS, 1, bias=False)
    network = nn.Sequential(nn.Dropout(0.1), hidden, nn.ReLU(), nn.Dropout(0.3), output)
    steps = len(labels) // BATCH
    optimiser = torch.optim.AdamW(network.parameters(), RATE, weight_decay=0.1, fused=True)
    rate = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, RATE, total_steps=steps * EPOCHS, pct_start=0.1
    )
    for _ in range(EPOCHS):
        for batch in torch.randperm(len(labels))[: steps * BATCH].view(steps, BATCH):
            logits = network(torch.from_numpy(vector_features(vectors[batch.numpy()])))[:, 0]
            nn.functional.binary_cross_entropy_with_logits(logits, labels[batch]).backward()
            optimiser.step()
            optimiser.zero_grad()
            rate.step()
    weights = {"hidden": hidden.weight.T, "biases": hidden.bias, "outputs": output.weight[0]}
    return {name: it.detach().half().contiguous().numpy() for name, it in weights.items()}


def _familiarity(shop: Workshop) -> Network:
    parts: list[tuple[Floats, Floats]] = []
    for name, pairs in shop.pairs(for_mimm=True).items():
        texts = [(shop.analyse(it.a), shop.analyse(it.b)) for it in pairs[:PAIRS_A_SET]]
        means = mean_word_vectors(texts, shipped_matcher().vectors)
        parts.append((means, np.full(len(means), name in FAMILIAR, np.float32)))
    features, labels = (np.concatenate(part) for part in zip(*parts, strict=True))
    loss = logistic_loss(labels, np.ones_like(labels))
    return Network.untrained(features, 8).fitted(features, loss, pull=10, afresh=True)
