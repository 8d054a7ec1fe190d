"""FAQs of many shapes, and the shortlists that real collections give for their queries."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from safetensors.numpy import load_file, save_file

from askalike.stages import Stages
from indexer.catalog import Catalog
from indexer.generations import Generations
from indexer.importing import edited
from indexer.ingest import Edit, Writer
from indexer.recipes import Wishes
from indexer.retrieval import Request
from indexer.stores.embedded import EmbeddedStore
from mappings.entries import Entry, digest_of, digest_of_bytes
from mappings.filters import clauses_of
from mappings.progress import Progress
from rescorer.fitting import Trial
from rescorer.matcher import shipped_matcher
from rescorer.signals import SIGNALS, signals_of
from scripts.corpus import WrittenFaq
from scripts.weights.workshop import Workshop

DEPTH = 10
INTENT_QUERIES = 450
INTENT_SHAPES = {
    "1a": (1,),
    "1b": (1,),
    "1c": (1,),
    "3": (3,),
    "10": (10,),
    "10 in a row": (10,),
    "4 to 20 in a row": (4, 10, 20),
    "all": (200,),
    "mixed": (1, 1, 2, 5, 12, 30),
}


@dataclass(frozen=True, slots=True)
class Task:
    name: str
    """The data set, a slash, and the shape."""
    entries: Sequence[Entry]
    queries: Sequence[tuple[str, str | None]]
    """Each with the id of its entry, if it has one."""
    is_tiny: bool = False
    """Each query sees only a few entries, picked at random."""


def all_trials(shop: Workshop) -> dict[str, list[Trial]]:
    return {task.name: _cached_trials(shop, task) for task in tasks(shop)}


def tasks(shop: Workshop) -> Iterator[Task]:
    out_of_scope = [
        it["text"]
        for split in ("train", "val")
        for it in shop.rows(f"faq/clinc150.{split}")
        if not it["label"]
    ]
    for faq in shop.faqs(for_mimm=False):
        yield from _written_tasks(faq, out_of_scope)
    for name in ("banking77", "clinc150"):
        yield from _intent_tasks(name, shop.rows(f"faq/{name}.train"), out_of_scope)
    for name, pairs in shop.pairs(for_mimm=False).items():
        if name in ("qqp.train", "oppo_xiaobu.dev"):  # Forums: thousands of entries, some near.
            ids = {pair.b: str(number) for number, pair in enumerate(pairs[:3_000])}
            asked = [it for it in pairs[:3_000] if it.a not in ids]
            queries: list[tuple[str, str | None]] = [(it.a, ids[it.b]) for it in asked if it.label][
                :350
            ]
            queries += [(it.a, None) for it in pairs[3_000:] if not it.label and it.a not in ids][
                :50
            ]
            yield Task(f"{name}/forum", [Entry(id, (text,)) for text, id in ids.items()], queries)


def _written_tasks(faq: WrittenFaq, out_of_scope: Sequence[str]) -> Iterator[Task]:
    chance = random.Random(faq.name)
    single = [Entry(str(id), (it.question,), it.answer) for id, it in enumerate(faq.entries)]
    unanswered: list[tuple[str, str | None]] = [(text, None) for text in faq.unanswered]
    queries = [
        (text, str(id)) for id, it in enumerate(faq.entries) for text in it.queries
    ] + unanswered
    yield Task(f"{faq.name}/1", single, queries)
    yield Task(
        f"{faq.name}/1 bare", [replace(it, answer="") for it in single], chance.sample(queries, 150)
    )
    yield Task(
        f"{faq.name}/tiny", single, chance.sample(queries, 100) + unanswered[25:], is_tiny=True
    )
    mixed, rest = [], unanswered[::2]
    for entry, written in zip(single, faq.entries, strict=True):
        shuffled, more = chance.sample(written.queries, len(written.queries)), chance.randint(0, 4)
        answer = entry.answer if chance.random() < 0.85 else ""
        mixed.append(replace(entry, questions=(entry.question, *shuffled[:more]), answer=answer))
        rest += [(text, entry.id) for text in shuffled[4:]]
    yield Task(f"{faq.name}/mixed", mixed, rest)
    for shape, entries in {"1": single, "mixed": mixed}.items():
        strangers = [(text, None) for text in chance.sample(out_of_scope, 25)]
        yield Task(f"{faq.name}/{shape}, strangers", entries, strangers)


def _intent_tasks(
    name: str, rows: Sequence[dict[str, Any]], out_of_scope: Sequence[str]
) -> Iterator[Task]:
    texts = defaultdict(list)
    for row in rows:
        if row["label"]:
            texts[row["label"]].append(row["text"])
    for shape, sizes in INTENT_SHAPES.items():
        chance = random.Random(name + shape)
        entries, queries = [], list[tuple[str, str | None]]()
        for label, own in texts.items():
            shuffled = chance.sample(own, len(own))
            if "in a row" in shape:  # Neighbouring rows have one writer, as a real entry does.
                start = chance.randrange(10, len(own) - 20)
                run = own[start : start + max(sizes)]
                shuffled = [it for it in shuffled if it not in run][:8] + run
            if is_kept := chance.random() > 0.03:
                entries.append(Entry(label, tuple(shuffled[8:][: chance.choice(sizes)])))
            queries += [(text, label if is_kept else None) for text in shuffled[:8]]
        strangers = [(text, None) for text in chance.sample(out_of_scope, INTENT_QUERIES // 7)]
        yield Task(f"{name}/{shape}", entries, chance.sample(queries, INTENT_QUERIES) + strangers)


def _cached_trials(shop: Workshop, task: Task) -> list[Trial]:
    key = digest_of(task, SIGNALS, digest_of_bytes(shipped_matcher().bundle))
    file = shop.work / f"trials-{key}.safetensors"
    if not file.exists():
        signals, rights = zip(*_shortlists(shop, task), strict=True)
        sizes = np.array([len(it) for it in signals])
        save_file({"signals": np.vstack(signals), "sizes": sizes, "rights": np.array(rights)}, file)
    arrays = load_file(file)
    signals = np.split(arrays["signals"], arrays["sizes"].cumsum()[:-1])
    return [
        Trial(values, range(len(values)), right if right >= 0 else None)
        for values, right in zip(signals, arrays["rights"].tolist(), strict=True)
    ]


def _shortlists(shop: Workshop, task: Task) -> Iterator[tuple[np.ndarray, int]]:
    stages, chance = indexed(shop, task.entries), random.Random(task.name)
    texts, rights = zip(*task.queries, strict=True)
    for query, right in zip(stages.queries(texts), rights, strict=True):
        clauses = ()
        if task.is_tiny:
            few = [it.id for it in chance.sample(task.entries, chance.choice([1, 1, 2, 3, 5]))]
            clauses = clauses_of(
                {"id": [right, *few[1:]] if right and chance.random() < 0.75 else few}
            )
        mended, _, shortlist = stages.first_stage(query, Request(query.values, clauses), DEPTH)
        found = [it.indexed for it in shortlist.candidates]
        if ids := [it.record.id for it in found]:
            signals = signals_of(
                mended, [*map(stages.profile, found)], stages.matcher, stages.scale
            )
            yield signals.values, ids.index(right) if right in ids else -1


def indexed(shop: Workshop, entries: Sequence[Entry]) -> Stages:
    """A collection with no fitted ranker, since the shipped one may not exist yet."""
    name = digest_of(entries)
    catalog = Catalog(name, EmbeddedStore(shop.work / "store", name), shop.resources)
    if catalog.store.count().entries < len(entries):
        size = sum(len(it.questions) for it in entries)
        encoded = Generations(catalog, Progress()).create(Wishes(), entries, fit_for=size)
        edits = [
            Edit(it.id, partial(edited, replace(it, metadata={"id": it.id}))) for it in entries
        ]
        Writer(catalog, encoded=encoded).write(edits)
    return Stages(catalog, catalog.read())
