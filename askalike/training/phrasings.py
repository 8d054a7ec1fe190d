"""Examples of relevance, from a collection's phrasings and from people's decisions."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from askalike.stages import Stages
from indexer.decisions import read_decisions
from ingest_plugins.analysis import Analysis
from mappings.batches import batched, sampled
from mappings.decisions import Feedback, Ruling
from mappings.entries import Entry
from mappings.store import Match, Store
from rescorer.examples import Example, is_held_out, mined_examples
from rescorer.profiles import Profile

_MOST_TEXTS = 10_000  # Mining compares every two.
_MOST_LONE_ENTRIES = 2_000  # With one phrasing, an entry can only be a rival.
_TEXTS_AN_ENTRY = 100
_WANTED_EXAMPLES = 30_000
_PHRASINGS_A_DECISION = 3


def relevance_examples(store: Store, stages: Stages) -> list[Example]:
    """No held-out text is in any. Search weighs both of MIMM's read-outs, so both learn this."""
    feedback, rulings = read_decisions(store, Feedback), read_decisions(store, Ruling)
    decided = {it.entry_id for it in feedback} | {side for it in rulings for side in (it.a, it.b)}
    entries, profiles = {}, {}
    for matches in batched(_chosen(store, decided), 1_000):
        for indexed in filter(None, store.resolve(stages.manifest.active.name, matches).values()):
            entries[indexed.record.id] = indexed.entry
            profiles[indexed.record.id] = _trainable(stages.profile(indexed))
    alike = {frozenset((it.a, it.b)) for it in rulings if it.same}
    examples = (
        *_mined(entries, profiles, alike),
        *_decided(feedback, rulings, profiles, stages),
    )
    return [replace(it, same=it.relevant) for it in examples]


def _chosen(store: Store, decided: set[str]) -> list[Match]:
    """A bounded sample, with the entries that people have had a say on first."""
    matches = sampled(
        (Match.of(it) for it in store.scan_records() if it.entry), store.count().entries
    )
    rich = [it for it in matches if it.entry_id in decided]
    rich += [it for it in matches if it.entry_id not in decided and it.phrasings > 1]
    lone = [it for it in matches if it.entry_id not in decided and it.phrasings == 1]
    first = next(batched(rich, _MOST_TEXTS, lambda it: min(it.phrasings, _TEXTS_AN_ENTRY)), [])
    return first + lone[:_MOST_LONE_ENTRIES]


def _trainable(profile: Profile) -> Profile:
    rows = (row for row, it in enumerate(profile.phrasings) if not is_held_out(it.text))
    return profile.only(np.array(sorted(sampled(rows, _TEXTS_AN_ENTRY)), np.intp))


def _mined(
    entries: Mapping[str, Entry], profiles: Mapping[str, Profile], alike: set[frozenset[str]]
) -> Iterator[Example]:
    owners: dict[Analysis, Entry] = {
        it.analysis: entries[entry_id]
        for entry_id, profile in profiles.items()
        for it in profile.phrasings
    }
    if not owners:
        return
    groups = [number for number, it in enumerate(profiles.values()) for _ in it.phrasings]
    vectors = np.vstack([it.vectors for it in profiles.values()])
    per_text = min(max(_WANTED_EXAMPLES // (2 * len(groups)), 2), 6)
    for example in mined_examples(list(owners), groups, vectors, per_text):
        first, second = example.pair
        one, other = owners[first], owners[second]
        is_no_rival = (
            one.answer == other.answer != ""
            or first.words == second.words
            or frozenset((one.id, other.id)) in alike
        )
        if example.relevant or not is_no_rival:
            yield example


def _decided(
    feedback: Sequence[Feedback],
    rulings: Sequence[Ruling],
    profiles: Mapping[str, Profile],
    stages: Stages,
) -> Iterator[Example]:
    """A confirmed query is not here, because its entry's profile has it as a phrasing."""

    def texts(entry_id: str) -> list[Analysis]:
        phrasings = profiles[entry_id].phrasings if entry_id in profiles else ()
        return [it.analysis for it in phrasings[:_PHRASINGS_A_DECISION]]

    for refusal in feedback:
        if not refusal.right and not is_held_out(refusal.query):
            query = stages.pipeline.analyser.analyse(refusal.query)
            yield from (Example((query, it), relevant=False) for it in texts(refusal.entry_id))
    for ruling in rulings:
        for one in texts(ruling.a):
            yield from (Example((one, other), relevant=ruling.same) for other in texts(ruling.b))
