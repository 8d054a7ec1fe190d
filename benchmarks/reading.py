"""How the CPU time and peak memory of reading a file grow with its rows.

python -m benchmarks.reading DATA [--rows N]
"""

import argparse
import multiprocessing
import resource
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path

import orjson

from benchmarks.datasets import read_rows
from indexer.readers import inputs, read_entries
from indexer.writers import write_entries
from mappings.entries import Entry, Row

GROWTH = 10
# What stands before the entries, for each one, between them and after them.
TEMPLATES = {
    "txt": ("", "{question}", "\n", "\n"),
    "json": ("[", '{{"question": {question}, "answer": {answer}}}', ",\n", "]"),
    "yaml": ("", "- question: {question}\n  answer: {answer}", "\n", "\n"),
    "md": ("", "## {question}\n\n{answer}", "\n\n", "\n"),
}
SUFFIXES = ("csv", "jsonl", "txt", "xlsx", "json", "yaml", "md")


def entries(data: Path, count: int) -> Iterator[Entry]:
    texts = [" ".join(row["text"].split()) for row in read_rows(data, "faq/banking77.train")]
    for number, text in enumerate(islice(cycle(texts), count)):
        yield Entry(str(number), (text,), f"Answer {number}, which says: {text} {text}")


def write(data: Path, path: Path, count: int) -> None:
    suffix = path.suffix[1:]
    with path.open("wb") as stream:
        if suffix not in TEMPLATES:
            write_entries(entries(data, count), stream, suffix)
            return
        start, each, between, end = TEMPLATES[suffix]
        spelled = (lambda text: orjson.dumps(text).decode()) if suffix in ("json", "yaml") else str
        parts = (
            each.format(question=spelled(entry.question), answer=spelled(entry.answer))
            for entry in entries(data, count)
        )
        stream.write((start + between.join(parts) + end).encode())


def read(warm_up: Path, path: Path) -> tuple[int, float, float]:
    """The rows read, CPU seconds and peak megabytes. The warm-up keeps imports out of the time."""
    for one in (warm_up, path):
        start = time.process_time()
        count = sum(isinstance(row, Row) for row in read_entries(inputs([one])[0]).rows)
    seconds = time.process_time() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return count, seconds, peak / (1e6 if sys.platform == "darwin" else 1e3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--rows", type=int, default=10_000)
    arguments = parser.parse_args()
    sizes = arguments.rows, arguments.rows * GROWTH
    print(f"| Format | CPU s, {sizes[0]:,} rows | CPU s, {sizes[1]:,} rows | Ratio | Peak MB |")
    print("| --- | --- | --- | --- | --- |")
    # A new process for every step, so that no peak is another step's.
    processes = multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1)
    with tempfile.TemporaryDirectory() as folder, processes:
        for suffix in SUFFIXES:
            warm_up, path = Path(folder, f"warm-up.{suffix}"), Path(folder, f"faq.{suffix}")
            processes.apply(write, (arguments.data, warm_up, 10))
            results = []
            for size in sizes:
                processes.apply(write, (arguments.data, path, size))
                count, seconds, peak = processes.apply(read, (warm_up, path))
                if count != size:
                    raise SystemExit(f"{path.name}: read {count:,} rows of {size:,}")
                results.append((seconds, peak))
            (short, low), (long, high) = results
            ratio = long / short
            print(
                f"| {suffix} | {short:.2f} | {long:.2f} | {ratio:.1f} | {low:.0f} to {high:.0f} |"
            )


if __name__ == "__main__":
    main()
