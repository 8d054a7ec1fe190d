"""From raw questions to duplicate groups, beside semhash on sentence-transformers.

Run as a module on a file of entries, it is semhash's side, and prints its seconds and groups.
"""

import sys
import time
import uuid
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import orjson

from benchmarks.duplicates import Groups, Labelled, semhash_groups
from benchmarks.forums import id_of
from benchmarks.processes import ASKALIKE, command
from benchmarks.speed.report import OURS, listed, report
from ingest_plugins.encoder import ENGLISH


def race(
    texts: Sequence[str], pairs: Sequence[Mapping[str, Any]], store: str, folder: Path
) -> None:
    """F1 is over those labelled `pairs` that are among the texts, at semhash's best threshold."""
    file = folder / "questions.jsonl"
    rows = ({"id": id_of(number), "question": text} for number, text in enumerate(texts))
    file.write_bytes(b"\n".join(map(orjson.dumps, rows)))
    ours = [*ASKALIKE, "--store", store, "-c", f"speed-{uuid.uuid4().hex[:8]}"]
    try:
        steps = command([*ours, "index", file]), command([*ours, "duplicates", "--json"])
    finally:
        command([*ours, "delete", "--all", "--yes"])
    groups = [[*map(int, orjson.loads(it)["ids"])] for it in steps[1].output.splitlines()]
    peer = command([sys.executable, "-m", __name__, file])
    seconds, tried = orjson.loads(peer.output)

    present = set(texts)
    labelled = Labelled([it for it in pairs if present >= {it["a"], it["b"]}])

    def f1(found: Groups) -> float:
        known = ([labelled.numbers.get(texts[it]) for it in group] for group in found)
        return labelled.on_labelled([[it for it in own if it is not None] for own in known])[2]

    scores = {OURS: f1(groups), "semhash": max(map(f1, tried))}
    notes = (
        f"{steps[0].seconds:.0f} of them to index",
        listed(
            f"F1 on {len(labelled.pairs):,} pairs",
            {k: f"{100 * it:.1f}" for k, it in scores.items()},
        ),
        listed("MB", {OURS: max(it.megabytes for it in steps), "semhash": peer.megabytes}),
    )
    report(
        f"{len(texts):,} texts: duplicate groups, seconds",
        {OURS: sum(it.seconds for it in steps), "semhash": seconds},
        "; ".join(notes),
        lower_is_better=True,
    )


def _run_semhash(file: Path) -> tuple[float, list[Groups]]:
    """Timed with its model already loaded, at its default threshold."""
    from semhash import SemHash
    from sentence_transformers import SentenceTransformer

    texts = [orjson.loads(line)["question"] for line in file.read_bytes().splitlines()]
    model = SentenceTransformer(ENGLISH.name, revision=ENGLISH.revision, device="cpu")
    started = time.perf_counter()
    index = SemHash.from_records(texts, model=model)
    index.self_deduplicate()
    seconds = time.perf_counter() - started
    numbers = {text: number for number, text in enumerate(texts)}
    return seconds, [groups for _, groups in semhash_groups(index, numbers)]


if __name__ == "__main__":
    sys.stdout.buffer.write(orjson.dumps(_run_semhash(Path(sys.argv[1]))))
