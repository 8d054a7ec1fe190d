"""What each first-stage source, each part of the ranker, and MIMM in `compare` adds.

python -m benchmarks.ablation DATA [--work FOLDER]

It runs on the data that MIMM did not train on (see `scripts.weights`). A part is taken out by
training again without it, on half of the queries, and scoring the other half.
"""

import argparse
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from askalike import Settings
from benchmarks.datasets import print_header, print_row
from indexer.retrieval import Request
from mappings.fields import Kind
from rescorer.evidence import MEASURES, SETTINGS
from rescorer.fitting import Trial, first_places
from rescorer.network import sigmoid
from rescorer.signals import PARTS, SIGNALS
from scripts.weights import comparer, ranker, trials
from scripts.weights.workshop import Workshop

SOURCE_QUERIES = 100
WHOLE_MIMM = (*PARTS["mimm"], *PARTS["mimm's word vectors"])


def family_of(task: str) -> str:
    name, shape = task.split("/")
    if name.startswith(("en-", "zh-")):
        return "English FAQs" if name.startswith("en") else "Chinese FAQs"
    return "Forums" if shape == "forum" else "Intents"


def sources(shop: Workshop) -> None:
    """On the FAQs with one phrasing and an answer to each entry."""
    found = defaultdict(list)
    for task in (it for it in trials.tasks(shop) if it.name.endswith("/1")):
        stages = trials.indexed(shop, task.entries)
        names = {it.name for it in stages.manifest.active.fields if it.kind is not Kind.BYTES}
        texts, rights = zip(
            *[it for it in task.queries if it[1]][::3][:SOURCE_QUERIES], strict=True
        )
        choices = {("all", 0): names}
        for name in sorted(names):
            choices |= {(name, 0): {name}, (name, 1): names - {name}}
        for query, right in zip(stages.queries(texts), rights, strict=True):
            for key, chosen in choices.items():
                shortlist = stages.retriever.shortlist(
                    Request(query.values, (), chosen), trials.DEPTH
                )
                found[key].append(any(it.indexed.record.id == right for it in shortlist.candidates))
    print_header("Source", "Recall@10 alone", "Recall@10 of all the others")
    for name in dict.fromkeys(name for name, _ in found):
        print_row(
            name, *(float(np.mean(found[name, it])) if found[name, it] else "" for it in (0, 1))
        )


def ranker_parts(tasks: Mapping[str, Sequence[Trial]]) -> None:
    families = defaultdict(list)
    for name, each in tasks.items():
        families[family_of(name)] += [it for it in each if it.right is not None]

    def show(title: str, right: Mapping[str, Sequence[float]]) -> None:
        means = [float(np.mean(it)) for it in right.values()]
        print_row(title, *means, f"{100 * np.mean(np.concatenate([*right.values()])):.2f}")

    def without(dropped: Collection[str]) -> dict[str, list[float]]:
        kept = np.isin(SIGNALS, list(dropped), invert=True)
        blinded = {
            name: [replace(it, signals=it.signals * kept) for it in each]
            for name, each in families.items()
        }
        right = defaultdict(list)
        for half in (0, 1):
            scorer, expected = ranker.fit_order(
                [it for each in blinded.values() for it in each[half::2]]
            )
            for name, each in blinded.items():
                right[name] += first_places(scorer, expected, each[1 - half :: 2])[1].tolist()
        return right

    print_header("Top-1, where the shortlist has the entry", *families, "All")
    for title, signal in (("Nearest embedding alone", "nearest"), ("MIMM alone", "mimm relevant")):
        columns = {
            name: [np.nan_to_num(it.signals[:, SIGNALS.index(signal)]) for it in each]
            for name, each in families.items()
        }
        show(
            title,
            {
                name: [
                    column.argmax() == it.right
                    for column, it in zip(columns[name], each, strict=True)
                ]
                for name, each in families.items()
            },
        )
    show("The ranker", without(()))
    show("without all of MIMM", without(WHOLE_MIMM))
    for part, names in PARTS.items():
        if part not in ("embedding", "setting"):
            show(f"without {part}", without(names))


def calibration_left_out(tasks: Mapping[str, Sequence[Trial]]) -> None:
    """The shipped calibration, trained again without the data set that it is then tried on."""
    names = sorted({name.split("/")[0] for name in tasks})
    outcomes = defaultdict(list)
    for left_out in (names[0::3], names[1::3], names[2::3]):
        is_out = {name: name.split("/")[0] in left_out for name in tasks}
        weights = ranker.fit([it for name in tasks if not is_out[name] for it in tasks[name]])
        for name in (it for it in tasks if is_out[it]):
            features, right = first_places(weights.scorer, weights.expected, tasks[name])
            answered = sigmoid(weights.confidence.logits(features)) >= weights.threshold(0.9)
            title = family_of(name) if name.startswith(("en-", "zh-")) else name.split("/")[0]
            single = ", one phrasing" if name.endswith(("/1a", "/1b", "/1c")) else ""
            outcomes[title + single] += zip(answered, right, strict=True)
    print_header("Left out", "Answers right", "Answered")
    for title, each in outcomes.items():
        answered, right = np.array(each).T
        print_row(title, float(right[answered > 0].mean()), float(answered.mean()))


def comparer_parts(sets: comparer.Sets) -> None:
    sets = {name: it for name, it in sets.items() if 0 < it[1].mean() < 1}
    print_header("Accuracy of the head", *sets)
    parts = {
        "The comparer": (),
        "without MIMM": ("mimm same", "mimm relevant"),
        "without the encoder": ("cosine", "cosine distance", "vectors"),
        "without contrasts": ("negation", "opposites", "numbers", "roles", "question", "names"),
        "MIMM alone": [it for it in MEASURES if it not in ("mimm same", "constant")],
    }
    for title, dropped in parts.items():
        kept, right = (
            np.tile(np.isin(MEASURES, list(dropped), invert=True), len(SETTINGS)),
            defaultdict(list),
        )
        for half in (0, 1):
            head = comparer.fit(
                {name: (x[half::2] * kept, y[half::2]) for name, (x, y) in sets.items()}
            )
            for name, (x, y) in sets.items():
                right[name] += (
                    (head.logits(x[1 - half :: 2] * kept) > 0) == y[1 - half :: 2]
                ).tolist()
        print_row(title, *(float(np.mean(it)) for it in right.values()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--work", type=Path, default=Path("build/weights"))
    arguments = parser.parse_args()
    shop = Workshop(arguments.data, arguments.work, Settings.load().resources)
    tasks = trials.all_trials(shop)
    calibration_left_out(tasks)
    ranker_parts(tasks)
    comparer_parts(comparer.labelled_features(shop))
    sources(shop)


if __name__ == "__main__":
    main()
