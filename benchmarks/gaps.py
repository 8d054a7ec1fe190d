"""Ten of Banking77's intents are taken out of the FAQ: how many are among the top 15 gaps?

python -m benchmarks.gaps DATA [--store LOCATION] [--seeds 0,1,2] [--phrasings 10]

The test split is the queries. A gap stands for an intent if most of its examples have that label.
"""

import random
from collections import Counter, defaultdict
from pathlib import Path

from benchmarks.datasets import print_header, print_row, read_rows
from benchmarks.forums import indexed, parser_for

REMOVED, TOP = 10, 15


def trial(data: Path, store: str | None, seed: int, phrasings: int) -> None:
    texts = defaultdict(list)
    for row in read_rows(data, "faq/banking77.train"):
        texts[row["label"]].append(row["text"])
    removed = set(random.Random(seed).sample(sorted(texts), REMOVED))
    entries = [
        {"id": label, "questions": own[:phrasings]}
        for label, own in texts.items()
        if label not in removed
    ]
    labels = {row["text"]: row["label"] for row in read_rows(data, "faq/banking77.test")}
    with indexed(f"gaps-{phrasings}-{seed}", entries, store) as faq:
        top = faq.gaps(labels)[:TOP]
    intents = []
    for gap in top:
        ((label, count),) = Counter(labels[it] for it in gap.examples).most_common(1)
        if label in removed and 2 * count > len(gap.examples):
            intents.append(label)
    print_row(
        phrasings, seed, len(set(intents)), len(intents), ", ".join(sorted(removed - {*intents}))
    )


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--seeds", default="0,1,2", help="each takes out another ten")
    parser.add_argument("--phrasings", type=int, default=10, help="of each entry in the FAQ")
    arguments = parser.parse_args()
    print_header("Phrasings", "Seed", "Intents found", "Gaps that are removed intents", "Missed")
    for seed in arguments.seeds.split(","):
        trial(arguments.data, arguments.store, int(seed), arguments.phrasings)


if __name__ == "__main__":
    main()
