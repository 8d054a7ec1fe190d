"""Peak memory of indexing and of searching 50,000 entries with five phrasings each.

python -m benchmarks.memory DATA [--entries 50000]

The entries are the English pool's shortest questions, each with four short endings.
"""

import argparse
import resource
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import orjson

from askalike import Collection
from benchmarks.datasets import print_header, print_row, read_rows

ENDINGS = ("", " please", " today", " exactly", " again")
QUERIES = 1_000


def index(folder: Path) -> tuple[str, int]:
    return f"{Collection(store=folder).index(folder / 'faq.jsonl').added:,} added", _peak()


def search(folder: Path, queries: list[str]) -> tuple[str, int]:
    results = list(Collection(store=folder).search_many(queries))
    return f"{len(results):,} searches", _peak()


def _peak() -> int:
    unit = 1 if sys.platform == "darwin" else 1_024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit // 10**6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--entries", type=int, default=50_000)
    arguments = parser.parse_args()
    pool = [row["text"].rstrip("?") for row in read_rows(arguments.data, "pools/questions_en")]
    texts = sorted(pool, key=len)[: arguments.entries]
    rows = ({"id": id, "questions": [text + it for it in ENDINGS]} for id, text in enumerate(texts))
    print_header("Work", "Peak MB")
    with (
        tempfile.TemporaryDirectory() as name,
        ProcessPoolExecutor(1, max_tasks_per_child=1) as each,
    ):
        folder = Path(name)
        (folder / "faq.jsonl").write_bytes(b"\n".join(map(orjson.dumps, rows)))
        print_row(*each.submit(index, folder).result())
        print_row(*each.submit(search, folder, pool[:QUERIES]).result())


if __name__ == "__main__":
    main()
