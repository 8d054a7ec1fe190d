"""FAQ search through `index` and `search` with default settings, beside nearest embedding.

python -m benchmarks.faq DATA [--store LOCATION] [--sets banking77-10,clinc150-1]
"""

import argparse
import tempfile
import uuid
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from askalike import Collection
from benchmarks.datasets import WRITTEN, calibration_error, print_header, print_row, read_rows
from ingest_plugins.encoder import Pin, load_encoder
from scripts.corpus import read_faq

REJECTED = 0.8


@dataclass(frozen=True)
class Faq:
    entries: Sequence[dict[str, Any]]
    queries: Sequence[tuple[str, str | None]]
    """Each with the id of its entry; None if it is out of scope."""
    strangers: Sequence[str] = ()
    """Queries from another data set, counted apart."""
    encoder: str | None = None


def intents(name: str, phrasings: int | None, data: Path) -> Faq:
    texts = defaultdict(list)
    for row in read_rows(data, f"faq/{name}.train"):
        if row["label"]:
            texts[row["label"]].append(row["text"])
    entries = [{"id": label, "questions": own[:phrasings]} for label, own in texts.items()]
    queries = [(row["text"], row["label"]) for row in read_rows(data, f"faq/{name}.test")]
    strangers = [row["text"] for row in read_rows(data, "faq/clinc150.test") if not row["label"]]
    return Faq(entries, queries, strangers if name == "banking77" else ())


def insurance(data: Path) -> Faq:
    rows = read_rows(data, "faq/insurance_zh.faq")
    ids = {row["question"]: str(number) for number, row in enumerate(rows)}
    queries = [(it["text"], ids[it["label"]]) for it in read_rows(data, "faq/insurance_zh.queries")]
    return Faq([row | {"id": ids[row["question"]]} for row in rows], queries)


def hotel(faq_language: str, query_language: str, _: Path) -> Faq:
    faq, asked = (read_faq(WRITTEN / f"hotel-{it}.txt") for it in (faq_language, query_language))
    entries = [
        {"id": str(id), "question": it.question, "answer": it.answer}
        for id, it in enumerate(faq.entries)
    ]
    queries = [(text, str(id)) for id, it in enumerate(asked.entries) for text in it.queries]
    unanswered = [(text, None) for text in asked.unanswered]
    encoder = None if faq_language == query_language else "multilingual"
    return Faq(entries, [*queries, *unanswered], encoder=encoder)


SETS: dict[str, Callable[[Path], Faq]] = {
    **{
        f"{name}-{size or 'all'}": partial(intents, name, size)
        for name in ("banking77", "clinc150")
        for size in (1, 10, None)
    },
    "insurance_zh": insurance,
    **{
        f"hotel-{faq}-asked-{asked}": partial(hotel, faq, asked)
        for faq, asked in map(str.split, ["en en", "zh zh", "en zh", "zh en", "zh mixed"])
    },
}


def nearest_embedding(collection: Collection, faq: Faq) -> tuple[list[str], np.ndarray]:
    """With the collection's encoder: each query's nearest entry, and that cosine."""
    status = collection.status()
    encoder = load_encoder(
        Pin(status.encoder, status.encoder_revision), collection.settings.resources
    )
    ids, texts = zip(
        *((it.id, text) for it in collection.entries() for text in it.questions), strict=True
    )
    cosines = encoder.encode([text for text, _ in faq.queries]) @ encoder.encode(texts).T
    return [ids[row] for row in cosines.argmax(axis=1)], cosines.max(axis=1)


def share_answered(scores: np.ndarray, right: np.ndarray, precision: float) -> float:
    """By the best threshold of that precision, chosen knowing the labels."""
    precisions = np.cumsum(right[np.argsort(-scores)]) / np.arange(1, len(right) + 1)
    return float((np.flatnonzero(precisions >= precision).max(initial=-1) + 1) / len(right))


def measure(collection: Collection, faq: Faq) -> list[object]:
    texts, labels = zip(*faq.queries, strict=True)
    results = list(collection.search_many(texts, top=1))
    in_scope = np.array([label is not None for label in labels])
    right = np.array([it.hits[0].id == label for it, label in zip(results, labels, strict=True)])
    scores = np.array([it.hits[0].score for it in results])
    answered = np.array([it.verdict == "answer" for it in results])
    nearest, cosines = nearest_embedding(collection, faq)
    nearest_right = np.array([it == label for it, label in zip(nearest, labels, strict=True)])
    precision = float(right[answered].mean()) if answered.any() else 1.0
    rejecting: float | str = ""
    if not in_scope.all():
        rejecting = float(
            (right & (scores > np.quantile(scores[~in_scope], REJECTED)))[in_scope].mean()
        )
    strangers = [it.verdict == "answer" for it in collection.search_many(faq.strangers, top=1)]
    return [
        float(nearest_right[in_scope].mean()),
        float(right[in_scope].mean()),
        rejecting,
        precision,
        float(answered.mean()),
        share_answered(cosines, nearest_right, precision),
        share_answered(cosines, nearest_right, 0.9),
        f"{calibration_error(scores.tolist(), right.tolist()):.3f}",
        float(np.mean(strangers)) if strangers else "",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--store", help="a temporary folder by default")
    parser.add_argument("--sets", default=",".join(SETS))
    arguments = parser.parse_args()
    print_header(
        *("Set", "Nearest embedding", "Top-1", "Top-1, 80% of out-of-scope rejected"),
        *("Answers right", "Answered", "Cosine answers at that precision", "Cosine answers at 0.9"),
        *("Calibration error", "Strangers answered"),
    )
    for name in arguments.sets.split(","):
        faq = SETS[name](arguments.data)
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder) / "faq.jsonl"
            file.write_bytes(b"\n".join(map(orjson.dumps, faq.entries)))
            collection = Collection(
                f"benchmark-{uuid.uuid4().hex}",
                store=arguments.store or folder,
                encoder=faq.encoder,
            )
            try:
                collection.index(file)
                print_row(name, *measure(collection, faq))
            finally:
                collection.destroy()


if __name__ == "__main__":
    main()
