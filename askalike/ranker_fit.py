"""Fits a collection's ranker by holding out its own phrasings and confirmed queries in turn."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import orjson

from askalike.stages import CONFIRMED_QUERIES, MIMM, RANKER, Stages
from indexer.catalog import Catalog
from indexer.decisions import read_decisions
from indexer.retrieval import Request
from mappings.batches import sampled
from mappings.decisions import Feedback
from mappings.entries import digest_of
from mappings.manifest import Manifest
from mappings.progress import Progress
from mappings.store import Match, Store
from rescorer.examples import is_held_out
from rescorer.fitting import FEWEST_TRIALS, Trial, adapted
from rescorer.profiles import Phrasing
from rescorer.ranker import answer_numbers
from rescorer.weighing import RANKER_FEATURES, shipped_weights

_TRIALS = 600
_FEWEST_PHRASINGS = 3  # With fewer, holding one out leaves an entry that is unlike the real one.
_UNANSWERED_EVERY = 8  # Real queries have no answer at times, so some trials lose their entry.
_SAME_TEXT = (
    0.95  # Phrasings this near the held-out one go with it, or the trial would be too easy.
)
_CONFIRMED_AN_ENTRY = 50


@dataclass(frozen=True, slots=True)
class Survey:
    entries: int
    changed: int
    has_answers: bool
    testable: Sequence[tuple[Match, int]]
    """Each entry that can spare a phrasing, with how many it has, confirmed queries included."""
    confirmed: Mapping[str, Sequence[str]]

    def basis(self, manifest: Manifest) -> str:
        """Changes whenever a fitted ranker must be fitted again, however few entries changed."""
        return digest_of(
            RANKER_FEATURES,
            manifest.active.recipe.encoder_revision,
            manifest.models.get(MIMM),
            self.confirmed,
        )


def survey_of(store: Store, *, since: int) -> Survey:
    queries = defaultdict(list)
    for feedback in read_decisions(store, Feedback):
        if feedback.right:
            queries[feedback.entry_id].append(feedback.query)
    entries = changed = answered = 0
    testable, confirmed = [], {}
    for record in store.scan_records():
        changed += record.revision > since
        if entry := record.entry:
            entries += 1
            answered += bool(entry.answer)
            if new := [it for it in queries.get(entry.id, ()) if it not in entry.questions]:
                confirmed[entry.id] = new = new[:_CONFIRMED_AN_ENTRY]
            if len(entry.questions) >= _FEWEST_PHRASINGS or new:
                testable.append((Match.of(record), len(entry.questions) + len(new)))
    return Survey(entries, changed, answered > 0, testable, confirmed)


def fit_ranker(
    catalog: Catalog, survey: Survey, depth: int, progress: Progress, mimm: str | None = None
) -> dict[str, str]:
    """The models' new blobs. A blank key says to use the shipped model.

    `mimm` is the key of a MIMM that is to come into use with them.
    """
    models = {RANKER: "", CONFIRMED_QUERIES: ""} | ({} if mimm is None else {MIMM: mimm})
    if survey.confirmed:
        models[CONFIRMED_QUERIES] = catalog.write_blob(orjson.dumps(survey.confirmed))
    if sum(size for _, size in survey.testable) >= FEWEST_TRIALS:
        published = catalog.read()
        manifest = replace(published.manifest, models={**published.manifest.models, **models})
        stages = Stages(catalog, replace(published, manifest=manifest))
        trials = [
            trial for _, _, trial in held_out_trials(catalog, stages, survey, depth, progress)
        ]
        if (weights := adapted(shipped_weights(), trials)) is not shipped_weights():
            models[RANKER] = catalog.write_blob(weights.to_bytes())
    return models


def held_out_trials(
    catalog: Catalog,
    stages: Stages,
    survey: Survey,
    depth: int,
    progress: Progress,
    count: int = _TRIALS,
) -> Iterator[tuple[Phrasing, Sequence[str], Trial]]:
    """Each trial, after its query and the ids of its shortlist."""
    is_trained = bool(stages.manifest.models.get(MIMM))
    slots = (
        (match, position)
        for match, size in survey.testable
        for position in range(0 if match.phrasings >= _FEWEST_PHRASINGS else match.phrasings, size)
    )
    chosen = sampled(slots, count * (5 if is_trained else 1))
    progress.begin("Fitting the ranker", len(chosen))
    generation = stages.manifest.active.name
    loaded = catalog.store.resolve(generation, list({match: None for match, _ in chosen}))
    for number, (match, position) in enumerate(chosen):
        progress.advance(1)
        if not (indexed := loaded.get(match)):
            continue
        whole = stages.profile(indexed)
        query = whole.phrasings[position]
        if is_trained and not is_held_out(query.text):  # A trained MIMM knows the others by heart.
            continue
        kept = np.flatnonzero(whole.vectors @ whole.vectors[position] < _SAME_TEXT)
        rest = whole.only(kept[kept != position])
        found = stages.retriever.shortlist(Request(query.values), depth).candidates
        others = [it.indexed for it in found if it.indexed.record.id != match.entry_id][: depth - 1]
        profiles, ids = [*map(stages.profile, others)], [it.record.id for it in others]
        is_answered = number % _UNANSWERED_EVERY > 0 or any(
            it.answer == whole.answer != "" for it in profiles
        )
        if is_answered:
            profiles, ids = [*profiles, rest], [*ids, match.entry_id]
        if profiles and rest.phrasings:
            signals = stages.ranker.signals(query, profiles).values
            trial = Trial(signals, answer_numbers(profiles), len(others) if is_answered else None)
            yield query, ids, trial
