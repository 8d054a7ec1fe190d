"""The semantic MinHash paper's tables: paraphrases in MRPC and SICK, by WordNet relation.

python -m benchmarks.papers.minhash DATA
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

from sklearn.metrics import accuracy_score, f1_score, roc_auc_score

from askalike import Progress, Settings
from benchmarks.datasets import print_header, print_row, read_rows
from ingest_plugins.analysis import Analysis
from ingest_plugins.lexicons import Relation, available_lexicons
from ingest_plugins.minhash import Sketcher, jaccard
from rescorer.standalone import Standalone

CONCEPTS, THRESHOLD, RELATED = 3, 0.5, 2.5  # The paper's.
HASHES = 128  # The paper leaves it open. This is datasketch's default.
SPLITS = {"MRPC": ("train", "test"), "SICK": ("train", "trial", "test")}  # Nothing is fitted.
PUBLISHED = {
    Relation.SYNONYMS: {"MRPC": 63, "SICK": 56},
    Relation.ANTONYMS: {"MRPC": 63, "SICK": 55},
    Relation.HYPONYMS: {"MRPC": 64, "SICK": 61},
    Relation.HYPERNYMS: {"MRPC": 64, "SICK": 61},
}


def similarities(sketcher: Sketcher, pairs: Sequence[tuple[Analysis, Analysis]]) -> list[float]:
    signatures = ((sketcher.signature(a), sketcher.signature(b)) for a, b in pairs)
    return [0.0 if a is None or b is None else jaccard(a, b) for a, b in signatures]


def scores(labels: Sequence[bool], estimates: Sequence[float]) -> list[float]:
    said = [it >= THRESHOLD for it in estimates]
    return [
        float(accuracy_score(labels, said)),
        float(f1_score(labels, said)),
        float(roc_auc_score(labels, estimates)),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data sets")
    data, resources = parser.parse_args().data, Settings.load().resources
    if "wordnet" not in available_lexicons(resources, Progress()):
        parser.error("this needs WordNet: point NLTK_DATA at it")
    analyse = Standalone.shipped(resources, None, Progress()).analyser.analyse

    print_header("Set", "Enriched with", "Paper's accuracy", "Accuracy", "F1", "AUC")
    for name, splits in SPLITS.items():
        rows = [row for it in splits for row in read_rows(data, f"pairs/{name.lower()}.{it}")]
        labels = [row["score"] > RELATED if name == "SICK" else bool(row["label"]) for row in rows]
        pairs = [(analyse(row["a"]), analyse(row["b"])) for row in rows]
        print_row(name, 'always "yes"', "", *scores(labels, [1.0] * len(rows)))
        plain = similarities(Sketcher(Relation.SYNONYMS, 0, HASHES), pairs)
        print_row(name, "nothing", "", *scores(labels, plain))
        for relation, published in PUBLISHED.items():
            estimates = similarities(Sketcher(relation, CONCEPTS, HASHES), pairs)
            print_row(name, relation, published[name], *scores(labels, estimates))


if __name__ == "__main__":
    main()
