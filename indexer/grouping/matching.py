"""Finds, for the entries of one collection, their duplicates in another."""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from indexer.catalog import Catalog
from indexer.grouping.candidates import candidates
from indexer.grouping.duplicate_runs import FIELDS, Method
from indexer.grouping.judge import Judge
from indexer.grouping.results import DuplicatePair
from indexer.grouping.runs import member_of
from indexer.grouping.snapshot import Snapshot, live_entries
from indexer.ingest import BATCH_PHRASINGS
from ingest_plugins.pipeline import Earlier
from mappings.batches import batched
from mappings.manifest import Generation
from mappings.progress import Progress
from mappings.store import Indexed


def match_collections(
    own: Catalog, other: Catalog, generation: Generation, method: Method, progress: Progress
) -> list[DuplicatePair]:
    """Each of its own entries that has a duplicate, with the best. `generation` is the other's."""
    own_count = 0

    def counted() -> Iterator[Indexed]:
        nonlocal own_count
        for indexed in _translated(own, other, generation):
            own_count += 1
            yield indexed

    progress.begin("Reading", own.store.count().entries + other.store.count().entries)
    both = chain(counted(), live_entries(other.store, generation, FIELDS))
    snapshot = Snapshot.of(progress.counted(both), generation)
    is_own = np.arange(len(snapshot)) < own_count
    pairs = candidates(snapshot, is_own, ~is_own, method.scale, method.reach)
    judge = Judge(snapshot, method.scorer, method.scale)
    progress.begin("Comparing", len(pairs))
    for batch in batched(progress.counted(pairs.tolist()), BATCH_PHRASINGS):
        judge.scores(batch)

    best: dict[int, tuple[str, str, float]] = {}
    for (a, b), score in sorted(judge.scored.items(), key=lambda it: -it[1]):
        if score >= method.threshold:
            best.setdefault(a, (snapshot.ids[a], snapshot.ids[b], round(score, 4)))
    ours = own.store.read_records([a for a, _, _ in best.values()])
    theirs = other.store.read_records({b for _, b, _ in best.values()})
    return [
        DuplicatePair(member_of(one), member_of(another), score)
        for a, b, score in best.values()
        if (one := ours[a].entry) and (another := theirs[b].entry)
    ]


def _translated(own: Catalog, other: Catalog, generation: Generation) -> Iterator[Indexed]:
    """Its entries with the values that the other collection would give them.

    Vectors of two encoders are never compared: a value is copied only if it was made the same way.
    """
    source, pipeline = own.read().manifest.active, other.pipeline(generation)
    entries = live_entries(own.store, source, [field.name for field in source.fields])
    for batch in batched(entries, BATCH_PHRASINGS, lambda it: len(it.documents)):
        records = [it.record for it in batch]
        yield from map(Indexed, records, pipeline.documents(records, Earlier(source, batch)))
