"""What `train` gains, on queries and pairs that neither trained nor judged the new model.

python -m benchmarks.training DATA
"""

import argparse
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import orjson

from askalike import Collection
from benchmarks.datasets import WRITTEN, print_header, print_row, read_rows
from benchmarks.faq import intents
from scripts.corpus import read_pairs

Rows = Sequence[Mapping[str, Any]]


def measure(
    collection: Collection, name: str, pairs: Rows | None, tests: Mapping[str, Rows]
) -> None:
    started = time.process_time()
    (report,) = collection.train(pairs)
    seconds = round(time.process_time() - started)
    own = f"its held-out part (kept: {report.kept}; {seconds} CPU s)"
    print_row(name, own, report.held_out, report.before.accuracy, report.after.accuracy)
    if report.kept:
        after = {test: collection.evaluate(rows).accuracy for test, rows in tests.items()}
        collection.reset_training()
        for test, rows in tests.items():
            print_row(name, test, len(rows), collection.evaluate(rows).accuracy, after[test])


def for_search(data: Path, store: Path, phrasings: int) -> None:
    faq, file = intents("banking77", phrasings, data), store / "faq.jsonl"
    file.write_bytes(b"\n".join(map(orjson.dumps, faq.entries)))
    with Collection(f"search-{phrasings}", store=store) as collection:
        collection.index(file)
        queries = [{"query": text, "expected": label} for text, label in faq.queries]
        measure(collection, f"Banking77, {phrasings}", None, {"the test split": queries})


def for_compare(data: Path, store: Path) -> None:
    """LCQMC's train split is not at hand, so half of its dev split stands in for it."""
    rows = read_rows(data, "pairs/lcqmc.dev")
    training = rows[::2]
    seen = {row[side] for row in training for side in "ab"}
    tests: dict[str, Rows] = {
        "the rest of LCQMC dev": [it for it in rows[1::2] if seen.isdisjoint([it["a"], it["b"]])]
    }
    for path in sorted(WRITTEN.glob("contrast-*.txt")):
        tests[path.stem] = [{"a": it.a, "b": it.b, "label": it.label} for it in read_pairs(path)]
    with Collection("compare", store=store) as collection:
        measure(collection, "LCQMC", training, tests)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data sets")
    data = parser.parse_args().data
    print_header("Trained on", "Measured on", "Cases", "Accuracy before", "After")
    with tempfile.TemporaryDirectory() as store:
        for phrasings in (10, 30):
            for_search(data, Path(store), phrasings)
        for_compare(data, Path(store))


if __name__ == "__main__":
    main()
