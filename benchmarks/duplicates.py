"""Pair precision, recall and F1 of the duplicate groups, beside semhash and plain MinHash LSH.

python -m benchmarks.duplicates DATA [--store LOCATION] [--sets qqp,lcqmc]

A set's questions are one collection. "Labelled" counts only the pairs that the set labels. "All"
counts every pair in a group, against the transitive closure of the positive labels, so a true
duplicate that nobody labelled counts as wrong. Each baseline is shown at its best threshold for
each measure, chosen on the reported set itself; askalike has its defaults.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from datasketch import MinHash, MinHashLSH
from scipy.cluster.hierarchy import DisjointSet
from semhash import SemHash

from benchmarks.datasets import print_header, print_row, read_rows
from benchmarks.forums import indexed, parser_for, stored_vectors
from ingest_plugins.writing import HAN
from mappings.fields import Floats

SETS = ("qqp", "lcqmc", "afqmc")
COSINES = [it / 100 for it in range(64, 100, 2)]
JACCARDS = [it / 10 for it in range(2, 9)]

Groups = Sequence[Sequence[int]]
Scores = tuple[float, float, float]


@dataclass(frozen=True)
class Labelled:
    pairs: Sequence[dict[str, Any]]

    @cached_property
    def numbers(self) -> dict[str, int]:
        texts = dict.fromkeys(pair[side] for pair in self.pairs for side in "ab")
        return {text: number for number, text in enumerate(texts)}

    @cached_property
    def classes(self) -> list[int]:
        joined = DisjointSet(self.numbers.values())
        for pair in self.pairs:
            if pair["label"]:
                joined.merge(self.numbers[pair["a"]], self.numbers[pair["b"]])
        return [joined[number] for number in self.numbers.values()]

    def on_labelled(self, groups: Groups) -> Scores:
        homes = self._homes(groups)
        together = [
            homes[self.numbers[it["a"]]] == homes[self.numbers[it["b"]]] for it in self.pairs
        ]
        right = sum(pair["label"] for pair, it in zip(self.pairs, together, strict=True) if it)
        return _scores(right, sum(together), sum(pair["label"] for pair in self.pairs))

    def on_all(self, groups: Groups) -> Scores:
        homes = self._homes(groups)
        both = zip(homes, self.classes, strict=True)
        return _scores(_pairs_in(both), _pairs_in(homes), _pairs_in(self.classes))

    def _homes(self, groups: Groups) -> list[int]:
        homes = list(self.numbers.values())
        for group in groups:
            for member in group:
                homes[member] = group[0]
        return homes


def _pairs_in(labels: Iterable[object]) -> int:
    return sum(size * (size - 1) // 2 for size in Counter(labels).values())


def _scores(right: int, found: int, wanted: int) -> Scores:
    return right / max(found, 1), right / wanted, 2 * right / (found + wanted)


class StoredEncoder:
    """Gives semhash the vectors that askalike stored."""

    def __init__(self, texts: Sequence[str], vectors: Floats) -> None:
        self._vectors = dict(zip(texts, vectors, strict=True))

    def encode(self, inputs: Sequence[str], **_: object) -> Floats:
        return np.array([self._vectors[text] for text in inputs])


def semhash_groups(index: SemHash, numbers: dict[str, int]) -> Iterator[tuple[float, Groups]]:
    """At each threshold, each record that it keeps with those that it drops in its favour."""
    result = index.self_deduplicate(COSINES[0])
    for threshold in COSINES:
        result.rethreshold(threshold)
        groups: dict[str, list[int]] = {}
        for it in result.filtered:
            groups.setdefault(it.duplicate_of, [numbers[it.duplicate_of]]).append(
                numbers[it.record]
            )
        yield threshold, list(groups.values())


def sketches_of(texts: Sequence[str]) -> list[MinHash]:
    """Of words, or of Chinese characters and their pairs."""

    def shingles(text: str) -> list[bytes]:
        characters = HAN.findall(text)
        words = re.findall(r"\w+", HAN.sub(" ", text.lower()))
        return [it.encode() for it in (*words, *characters, *map("".join, pairwise(characters)))]

    return MinHash.bulk(map(shingles, texts), num_perm=128)


def minhash_groups(sketches: Sequence[MinHash], threshold: float) -> Groups:
    """A text joins the most similar earlier text that was kept, if that is past the threshold."""
    index, groups = MinHashLSH(threshold, 128), {}
    for number, sketch in enumerate(sketches):
        found = [(sketch.jaccard(sketches[it]), it) for it in index.query(sketch)]
        if found and max(found)[0] >= threshold:
            groups[max(found)[1]].append(number)
        else:
            groups[number] = [number]
            index.insert(number, sketch)
    return list(groups.values())


def compare(name: str, data: Path, store: str | None) -> None:
    labelled = Labelled(read_rows(data, f"pairs/{name}.dev"))
    texts = list(labelled.numbers)
    with indexed(name, [{"question": it} for it in texts], store) as forum:
        ours = [[*map(int, group.ids)] for group in forum.duplicates(full=True)]
        index = SemHash.from_records(texts, model=StoredEncoder(texts, stored_vectors(forum)))
    sketches = sketches_of(texts)
    methods: dict[str, dict[object, Groups]] = {
        "askalike": {"default": ours},
        "semhash": dict(semhash_groups(index, labelled.numbers)),
        "MinHash LSH": {it: minhash_groups(sketches, it) for it in JACCARDS},
    }
    measures: dict[str, Callable[[Groups], Scores]] = {
        "labelled": labelled.on_labelled,
        "all": labelled.on_all,
    }
    for pairs, measure in measures.items():
        for method, tried in methods.items():
            scores = {threshold: measure(groups) for threshold, groups in tried.items()}
            best = max(scores, key=lambda it: scores[it][2])
            print_row(f"{name}, {len(texts):,}", pairs, method, str(best), *scores[best])


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--sets", default=",".join(SETS))
    arguments = parser.parse_args()
    print_header("Set, questions", "Pairs", "Method", "Threshold", "Precision", "Recall", "F1")
    for name in arguments.sets.split(","):
        compare(name, arguments.data, arguments.store)


if __name__ == "__main__":
    main()
