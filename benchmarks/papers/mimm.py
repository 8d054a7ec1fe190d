"""The MIMM paper's ablation: four networks, each trained on AFQMC's train split alone.

python -m benchmarks.papers.mimm DATA [--work FOLDER] [--seeds N]
"""

import argparse
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from sklearn.metrics import accuracy_score, f1_score, roc_auc_score

from askalike import Progress, Settings
from benchmarks.datasets import print_header, print_row
from mappings.fields import Floats
from rescorer.examples import Example
from rescorer.matcher import SAME
from rescorer.mimm import Mimm, Shape
from rescorer.training import Schedule, Trainer
from scripts.weights.mimm import starting_vectors
from scripts.weights.workshop import Workshop

EPOCHS = 3
VARIANTS = {  # Text matching, differential attention, and the paper's accuracy.
    "Siamese BiLSTM": (False, False, 0.6954),
    "M1": (True, False, 0.7383),
    "M2": (False, True, 0.7109),
    "M3": (True, True, 0.7435),
}


def examples_of(shop: Workshop, split: str) -> list[Example]:
    return [
        Example((shop.analyse(row["a"]), shop.analyse(row["b"])), bool(row["label"]))
        for row in shop.rows(f"pairs/afqmc.{split}")
    ]


def scores(examples: Sequence[Example], logits: Floats) -> list[float]:
    labels, said = [it.same for it in examples], logits > 0
    return [
        float(accuracy_score(labels, said)),
        float(roc_auc_score(labels, logits)),
        float(f1_score(labels, said, zero_division=0)),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data sets")
    parser.add_argument(
        "--work", type=Path, default=Path("build/weights"), help="keeps the starting word vectors"
    )
    parser.add_argument("--seeds", type=int, default=1, help="runs to average")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    shop = Workshop(arguments.data, arguments.work, Settings.load().resources)
    vectors = starting_vectors(shop)
    train, dev = examples_of(shop, "train"), examples_of(shop, "dev")

    print_header("Network", "Paper's accuracy", "Accuracy", "AUC", "F1", "CPU s a run")
    print_row('Always "no"', "", *scores(dev, np.zeros(len(dev), np.float32)), "")
    for name, (matching, attention, published) in VARIANTS.items():
        shape = Shape(vectors.table.shape[1], matching=matching, differential_attention=attention)
        runs, started = [], time.process_time()
        for seed in range(arguments.seeds):
            torch.manual_seed(seed)
            trainer = Trainer(vectors, Mimm(shape))
            trainer.fit(train, Schedule(EPOCHS, seed=seed), Progress())
            runs.append(scores(dev, trainer.logits([it.pair for it in dev])[:, SAME]))
        seconds = round((time.process_time() - started) / arguments.seeds)
        print_row(name, published, *np.mean(runs, axis=0).tolist(), seconds)


if __name__ == "__main__":
    main()
