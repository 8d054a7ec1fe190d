"""Labelled pairs, divided into those that train MIMM and those that judge it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

from askalike.training.judgement import FEWEST_HELD_OUT
from indexer.decisions import read_decisions
from indexer.readers import Pair
from mappings.batches import sampled
from mappings.decisions import Ruling
from mappings.progress import Progress
from mappings.store import Store
from rescorer.examples import is_held_out

_MOST_TRAINING, _MOST_HELD_OUT = 200_000, 4_000
_MANY_PAIRS = 3_000
_FEWEST_OF_A_LABEL = 3


@dataclass(frozen=True, slots=True)
class Division:
    training: Sequence[Pair]
    held_out: Sequence[Pair]
    """Each has a text that is in no training pair."""

    @classmethod
    def of(cls, pairs: Iterable[Pair], progress: Progress) -> Self:
        distinct = _distinct(pairs, progress)
        one_in = 10 if len(distinct) >= _MANY_PAIRS else 5
        parts: tuple[list[Pair], list[Pair]] = [], []
        for pair in distinct:
            parts[is_held_out(pair.a, one_in) or is_held_out(pair.b, one_in)].append(pair)
        return cls(sampled(parts[0], _MOST_TRAINING), sampled(parts[1], _MOST_HELD_OUT))

    @property
    def is_enough(self) -> bool:
        return all(
            len(part) >= FEWEST_HELD_OUT
            and _FEWEST_OF_A_LABEL
            <= sum(bool(it.label) for it in part)
            <= len(part) - _FEWEST_OF_A_LABEL
            for part in (self.training, self.held_out)
        )


def ruled_pairs(store: Store) -> list[Pair]:
    rulings = read_decisions(store, Ruling)
    records = store.read_records({side for it in rulings for side in (it.a, it.b)})
    questions = {it.id: it.entry.question for it in records.values() if it.entry}
    return [
        Pair(questions[it.a], questions[it.b], it.same)
        for it in rulings
        if it.a in questions and it.b in questions
    ]


def _distinct(pairs: Iterable[Pair], progress: Progress) -> list[Pair]:
    """A repeat would count as fresh evidence, and a contradiction teaches nothing."""
    labels = defaultdict(set)
    for pair in pairs:
        labels[min(pair.a, pair.b), max(pair.a, pair.b)].add(pair.label)
    if contradicted := sum(len(it) > 1 for it in labels.values()):
        progress.note(f"Left out for having both labels: {contradicted:,} of the pairs.")
    return [Pair(a, b, *given) for (a, b), given in labels.items() if len(given) == 1]
