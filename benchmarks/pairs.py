"""Whether two questions are the same, through `compare`, beside the encoder's cosine.

python -m benchmarks.pairs DATA [--more FILE.jsonl]
"""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import orjson
from sklearn.metrics import average_precision_score, f1_score, roc_auc_score

from askalike import Collection
from benchmarks.datasets import WRITTEN, calibration_error, print_header, print_row, read_rows
from ingest_plugins.encoder import ENGLISH, MULTILINGUAL, load_encoder
from ingest_plugins.writing import is_plain_english
from scripts.corpus import read_pairs


def sets(data: Path, more: list[Path]) -> Iterator[tuple[str, list[dict[str, Any]]]]:
    for path in more:
        yield path.name, [orjson.loads(line) for line in path.read_bytes().splitlines()]
    for path in sorted(WRITTEN.glob("contrast-*.txt")):
        yield path.stem, [{"a": it.a, "b": it.b, "label": it.label} for it in read_pairs(path)]
    for name in ("afqmc.dev", "lcqmc.dev", "qqp.dev"):
        yield name, read_rows(data, f"pairs/{name}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument(
        "--more", type=Path, action="append", default=[], help="with a, b and label"
    )
    parser.add_argument("--no-baseline", action="store_true", help="halves the time")
    arguments = parser.parse_args()
    print_header(
        "Set",
        "Pairs",
        "Accuracy",
        "AUC",
        "Average precision",
        "F1",
        "Calibration error",
        "Cosine AUC",
    )
    with tempfile.TemporaryDirectory() as store:
        collection = Collection(store=store)
        for name, rows in sets(arguments.data, arguments.more):
            labels = np.array([bool(row["label"]) for row in rows])
            results = list(collection.compare_many((row["a"], row["b"]) for row in rows))
            scores, said = [it.score for it in results], np.array([it.duplicate for it in results])
            baseline: float | str = ""
            if not arguments.no_baseline:
                is_english = np.mean([is_plain_english(row["a"]) for row in rows]) > 0.9
                encoder = load_encoder(
                    ENGLISH if is_english else MULTILINGUAL, collection.settings.resources
                )
                first, second = (encoder.encode([row[side] for row in rows]) for side in "ab")
                baseline = float(roc_auc_score(labels, (first * second).sum(axis=1)))
            print_row(
                name,
                len(rows),
                float((said == labels).mean()),
                float(roc_auc_score(labels, scores)),
                float(average_precision_score(labels, scores)),
                float(f1_score(labels, said)),
                f"{calibration_error(scores, labels.tolist()):.3f}",
                baseline,
            )


if __name__ == "__main__":
    main()
