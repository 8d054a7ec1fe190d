"""Reads the public data sets, and prints tables."""

import gzip
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import orjson

WRITTEN = Path(__file__).with_name("data")
"""Model-written, model-labelled sets that no shipped model was trained on."""


def read_rows(data: Path, name: str) -> list[dict[str, Any]]:
    with gzip.open(data / f"{name}.jsonl.gz") as file:
        return [orjson.loads(line) for line in file]


def print_header(*names: str) -> None:
    print()
    print_row(*names)
    print_row(*["---"] * len(names))


def print_row(*cells: object) -> None:
    """Markdown. Fractions are shown as percentages."""
    shown = (f"{100 * cell:.1f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print(f"| {' | '.join(shown)} |", flush=True)


def calibration_error(scores: Sequence[float], right: Sequence[bool], bins: int = 10) -> float:
    gaps = [0.0] * (bins + 1)
    for score, is_right in zip(scores, right, strict=True):
        gaps[min(int(score * bins), bins - 1)] += score - is_right
    return float(sum(map(abs, gaps)) / len(scores))
