"""Rebuilds the shipped weights: `python -m scripts.weights DATA`. Needs the `train` extra."""

import argparse
from importlib import import_module
from pathlib import Path

from askalike import Settings
from scripts.weights.workshop import Workshop

STAGES = ("mimm", "anchors", "impressions", "comparer", "ranker")

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path, help="the folder of public data sets")
parser.add_argument("--work", type=Path, default=Path("build/weights"), help="keeps what is slow")
parser.add_argument("--start", choices=STAGES, default=STAGES[0], help="skip the stages before")
arguments = parser.parse_args()
shop = Workshop(arguments.data, arguments.work, Settings.load().resources)
for stage in STAGES[STAGES.index(arguments.start) :]:
    print(f"Training the {stage}", flush=True)
    import_module(f"scripts.weights.{stage}").train(shop)
