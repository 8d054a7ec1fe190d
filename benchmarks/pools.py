"""Both pools as one collection: a first run, then 1% more. Time and peak memory of each step.

python -m benchmarks.pools DATA [--store LOCATION] [--size N]

With `--store`, a collection that is there already is not indexed again.
"""

import os
import statistics
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import orjson
import psutil
import urllib3

from askalike import Collection
from benchmarks.datasets import print_header, print_row, read_rows
from benchmarks.forums import id_of, parser_for
from benchmarks.processes import peak_megabytes, timed
from mappings.batches import sampled

NAME = "pools"
HELD_BACK_EVERY = 100
QUERIES = 400

Step = Callable[[Collection], str]


def write_files(data: Path, size: int | None, first: Path, later: Path) -> list[str]:
    """Returns the ids in the later file."""
    pools = (read_rows(data, f"pools/questions_{it}")[: size and size // 2] for it in ("en", "zh"))
    texts = [row["text"] for pool in pools for row in pool]
    with first.open("wb") as most, later.open("wb") as rest:
        for number, text in enumerate(texts):
            line = orjson.dumps({"id": id_of(number), "question": text}) + b"\n"
            (most if number % HELD_BACK_EVERY else rest).write(line)
    return [*map(id_of, range(0, len(texts), HELD_BACK_EVERY))]


def index(file: Path, forum: Collection) -> str:
    return f"{forum.index(file).added:,} added"


def duplicates(forum: Collection, *, first: bool) -> str:
    groups = forum.duplicates(full=first)
    sizes = [len(it.ids) for it in groups]
    return f"{len(groups):,} groups of {sum(sizes):,} entries, the largest {max(sizes, default=0)}"


def cluster(forum: Collection, *, first: bool) -> str:
    clusters = forum.cluster(refit=first)
    return f"{len(clusters):,} clusters of {sum(it.size for it in clusters):,} entries"


def search(queries: Sequence[str], forum: Collection) -> str:
    forum.load()
    times = [timed(partial(forum.search, query)) for query in queries]
    return f"median {1_000 * statistics.median(times):.1f} ms"


def bytes_on_engine(store: str, name: str) -> int:
    reply = urllib3.request("GET", f"{store}/askalike.{name}.*/_stats/store").json()
    return int(reply["_all"]["primaries"]["store"]["size_in_bytes"])


def bytes_stored(forum: Collection) -> str:
    status = forum.status()
    if "://" in status.store:
        size = bytes_on_engine(status.store, NAME)
    else:
        size = sum(it.stat().st_size for it in Path(status.store, NAME).rglob("*"))
    return f"{size // status.entries:,} bytes a question"


def measured(store: str, step: Step) -> tuple[str, float]:
    with Collection(NAME, store=store) as forum:
        outcome = step(forum)
    return outcome, sum(os.times()[:4])


def run(title: str, store: str, step: Step) -> None:
    """In a process of its own, as a command would be. Its helpers' time and memory count too."""
    started = time.perf_counter()
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        process = psutil.Process(pool.submit(os.getpid).result())
        future = pool.submit(measured, store, step)
        megabytes = peak_megabytes(process, future.done)
    outcome, cpu = future.result()
    print_row(
        title, f"{time.perf_counter() - started:,.0f}", f"{cpu:,.0f}", f"{megabytes:,}", outcome
    )


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--size", type=int, help="only so many questions, half from each pool")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        store = arguments.store or folder
        first, later = Path(folder, "first.jsonl"), Path(folder, "later.jsonl")
        held_back = write_files(arguments.data, arguments.size, first, later)
        print_header("Step", "Seconds", "CPU seconds", "Peak MB", "Outcome")
        with Collection(NAME, store=store) as forum:
            if is_indexed := forum.exists():
                forum.delete(held_back)
                is_indexed = forum.status().entries >= first.read_bytes().count(b"\n")
        if not is_indexed:
            run("index", store, partial(index, first))
        queries = [orjson.loads(it)["question"] for it in later.read_bytes().splitlines()]
        run("size", store, bytes_stored)
        run("search", store, partial(search, sampled(queries, QUERIES)))
        run("duplicates", store, partial(duplicates, first=True))
        run("cluster", store, partial(cluster, first=True))
        run("index, 1% more", store, partial(index, later))
        run("duplicates, 1% more", store, partial(duplicates, first=False))
        run("cluster, 1% more", store, partial(cluster, first=False))


if __name__ == "__main__":
    main()
