"""Cross-validation: copies of a collection that each lack some texts, which become its queries.

Searching a real copy, with a ranker fitted to that copy, is what keeps the figures honest: neither
the first stage nor the ranker has met a query.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from dataclasses import replace

from askalike.evaluation.labelled import Case
from askalike.stages import MIMM
from indexer.catalog import Catalog
from indexer.decisions import read_decisions, write_decision
from indexer.ingest import BATCH_PHRASINGS, earlier_documents
from mappings.batches import batched, sampled
from mappings.decisions import Feedback
from mappings.entries import Entry, Record
from mappings.manifest import Manifest
from mappings.progress import Progress
from mappings.store import Change, Match, Store

_ENOUGH_QUERIES = 1_000  # For a margin of about two points.


def live_entries(store: Store) -> Iterator[Entry]:
    return (record.entry for record in store.scan_records() if record.entry)


def folds_of(store: Store, count: int, may_ask: Callable[[str], bool]) -> list[list[Case]]:
    """Phrasings and confirmed queries, dealt into folds. A large collection needs only the first.

    An entry's first phrasing stands for it, and so is never a query.
    """
    confirmed = defaultdict(list)
    for feedback in read_decisions(store, Feedback):
        if feedback.right:
            confirmed[feedback.entry_id].append(feedback.query)
    spare = (
        Case(text, [entry])
        for entry in live_entries(store)
        for text in dict.fromkeys((*entry.questions, *confirmed.get(entry.id, ())))
        if text != entry.question and may_ask(text)
    )
    # In order of entry, so that dealing takes from each entry evenly.
    cases = sorted(sampled(spare, count * _ENOUGH_QUERIES), key=lambda it: it.expected[0].id)
    folds = [cases[start::count] for start in range(min(count, len(cases)))]
    return next(batched(folds, _ENOUGH_QUERIES, len), [])


def copy_without(texts: Set[str], source: Catalog, target: Catalog, progress: Progress) -> None:
    """Copy what search reads, but for the ranker, into an empty store. Nothing is encoded again."""
    manifest = source.read().manifest
    generation, pipeline = manifest.active, source.pipeline(manifest.active)
    models = {name: key for name, key in manifest.models.items() if name == MIMM}
    copy = Manifest(generation, models=models, has_answers=manifest.has_answers)
    for key in copy.blobs:
        target.write_blob(source.read_blob(key), key)
    counts = source.store.count()
    target.store.create_generation(generation.name, generation.fields, [], counts.phrasings)
    target.publish(copy, replaces=None)
    target.store.activate_generation(generation.name)

    progress.begin("Copying the collection", counts.entries)
    live = (record for record in source.store.scan_records() if record.entry)
    for records in batched(live, BATCH_PHRASINGS, lambda it: Match.of(it).phrasings):
        thinned = _without(texts, records)
        documents = pipeline.documents(thinned, earlier_documents(source, generation, records))
        changes = [
            Change(record, None, {generation.name: each})
            for record, each in zip(thinned, documents, strict=True)
        ]
        target.store.commit(changes, wait=False)
        progress.advance(len(records))
    for feedback in read_decisions(source.store, Feedback):
        if feedback.query not in texts:
            write_decision(target.store, feedback)
    target.store.refresh()


def _without(texts: Set[str], records: Iterable[Record]) -> Sequence[Record]:
    def thinned(entry: Entry) -> Entry:
        rest = (it for it in entry.questions[1:] if it not in texts)
        return replace(entry, questions=(entry.question, *rest))

    return [replace(it, entry=thinned(it.entry)) for it in records if it.entry]
