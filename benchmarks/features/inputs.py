"""What the features are timed on: nothing that a constant or a model was chosen by."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import orjson

from benchmarks.datasets import read_rows

SMALL, POSTS, QUERIES, PAIRS = 200, 200, 50, 600
RERANKED = 20

_PAIRS = {"en": "mrpc.test", "zh": "lcqmc.dev"}
_POSTS = {"en": "20newsgroups", "zh": "fudan5"}
_TITLE, _LONG_QUERY = 60, 500  # Characters.


@dataclass(frozen=True)
class Input:
    title: str
    entries: Sequence[dict[str, Any]]
    """Each has an `id`, a `question`, perhaps a `body`, and a `shelf` from 0 to 9 to filter by."""
    queries: Sequence[str]
    pairs: Sequence[dict[str, Any]]
    is_for_training: bool = False

    @property
    def unanswered(self) -> Sequence[str]:
        """For `gaps`: other queries than those that were searched, and each several times."""
        return [it["a"] for it in self.pairs[: 2 * QUERIES]] * 3


def inputs(data: Path, large: int) -> Iterator[Input]:
    for language in ("en", "zh"):
        pool = [row["text"] for row in read_rows(data, f"pools/questions_{language}")][::-1]
        pairs = read_rows(data, f"pairs/{_PAIRS[language]}")[:PAIRS]
        for size in (SMALL, large):
            entries = _numbered([{"question": it} for it in pool[QUERIES : QUERIES + size]])
            yield Input(f"{language}, {size:,}", entries, pool[:QUERIES], pairs, size == SMALL)

        texts = [row["text"] for row in read_rows(data, f"clustering/{_POSTS[language]}")]
        posts = [{"question": it.strip()[:_TITLE], "body": it[:20_000]} for it in texts[:POSTS]]
        long = [it.strip()[:_LONG_QUERY] for it in texts[POSTS:]]
        pairs = [{"a": a, "b": b} for a, b in zip(long[QUERIES::2], long[QUERIES + 1 :: 2])]  # noqa: B905
        yield Input(f"{language}, {POSTS} long", _numbered(posts), long[:QUERIES], pairs)


def as_lines(rows: Sequence[Any]) -> bytes:
    return b"".join(orjson.dumps(row) + b"\n" for row in rows)


def _numbered(rows: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    return [{"id": str(number), "shelf": number % 10, **row} for number, row in enumerate(rows)]
