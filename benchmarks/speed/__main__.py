"""askalike beside the usual stack, the tuned stack and semhash, in one run. Needs an idle machine.

python -m benchmarks.speed DATA [--store LOCATION] [--size N] [--duplicates N] [--chart FILE.svg]

The small collection is Banking77 with ten phrasings an entry, and its queries are from the test
split. The large ones are the first questions of the English pool, and their queries its last.
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks.datasets import read_rows
from benchmarks.faq import intents
from benchmarks.speed import chart, grouping, report
from benchmarks.speed.searching import Race
from mappings.batches import sampled

LABELLED_QUERIES, POOL_QUERIES = 500, 150

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path)
parser.add_argument("--store", help="a temporary folder by default")
parser.add_argument("--size", type=int, default=50_000, help="to index and search; 0 for none")
parser.add_argument("--duplicates", type=int, default=200_000, help="to group; 0 for none")
parser.add_argument("--chart", type=Path, help="where to draw accuracy against latency")
arguments = parser.parse_args()

banking = intents("banking77", 10, arguments.data)
pool = [row["text"] for row in read_rows(arguments.data, "pools/questions_en")]
report.begin()
with tempfile.TemporaryDirectory() as folder:
    place = arguments.store or folder, Path(folder)
    race, queries = Race(banking.entries, *place), sampled(banking.queries, 3_000)
    with race.indexed():
        points = race.latencies(queries, LABELLED_QUERIES)
        race.cold(queries[0][0])
        race.served([text for text, _ in queries])
    if arguments.chart:
        chart.draw(points, arguments.chart)
    if texts := pool[: arguments.size]:
        race = Race([{"id": str(row), "questions": [it]} for row, it in enumerate(texts)], *place)
        with race.indexed():
            race.latencies([(it, None) for it in pool[-3_000:]], POOL_QUERIES)
    if texts := pool[: arguments.duplicates]:
        grouping.race(texts, read_rows(arguments.data, "pairs/qqp.dev"), *place)
