"""Entries, records, vectors and the manifest, as they are checked and stored."""

import time
from dataclasses import replace

import numpy as np
import pytest

from mappings import limits
from mappings.batches import batched, sampled
from mappings.entries import Entry, Imported, Record, next_revision
from mappings.errors import InputError
from mappings.fields import Field, Kind, quantise, unit
from mappings.manifest import Generation, Manifest, PluginState, Recipe

ENTRY = Entry("refund", ("Refunds?", "怎么退款"), "Ask us.", "", {"tags": ["a"], "n": 1})


def generation(name, fitted):
    recipe = Recipe("encoder", "abc", False, {"cilin": "words"}, (("2fa", "two-step"),), {"t": 3})
    fields = (Field("context", Kind.VECTOR, 8, probed_with="question"),)
    return Generation(name, recipe, {"topics": PluginState("print", fitted, fields)}, 40)


def nested(depth):
    return {"a": nested(depth - 1)} if depth else 1


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"id": " "}, "the id is blank"),
        ({"id": "退" * 134}, "the id has 402 bytes; the limit is 400"),
        ({"questions": ()}, "the question is blank"),
        ({"questions": ("Why?", "\n")}, "the question is blank"),
        ({"questions": ("a" * (limits.QUESTION_CHARACTERS + 1),)}, "the question has 10,001"),
        ({"answer": "a" * (limits.TEXT_CHARACTERS + 1)}, "the answer has 200,001"),
        ({"answer": "\ud800"}, "cannot be stored as JSON"),
        ({"metadata": {"a": {1, 2}}}, "cannot be stored as JSON"),
        ({"metadata": nested(limits.METADATA_DEPTH + 1)}, "nests deeper than 16"),
    ],
)
def test_an_entry_that_a_store_could_not_hold_is_refused(change, cause):
    with pytest.raises(InputError, match=cause):
        replace(ENTRY, **change).check()


def test_a_digest_follows_content_but_not_the_id_or_the_order_of_keys():
    assert replace(ENTRY, id="x", metadata={"n": 1, "tags": ["a"]}).digest() == ENTRY.digest()
    assert replace(ENTRY, answer="", body="Ask us.").digest() != ENTRY.digest()


@pytest.mark.parametrize(
    "record", [Record("refund", 7, ENTRY, "faq.csv", Imported.of(ENTRY)), Record("gone", 8, None)]
)
def test_a_record_or_a_tombstone_survives_storage(record):
    assert Record.from_json(record.to_json()) == record


def test_revisions_rise_even_when_the_clock_is_behind():
    ahead = Record("a", time.time_ns() + 10**15, None)
    assert next_revision(ahead) > ahead.revision


def test_a_manifest_survives_storage_and_names_every_blob_that_it_needs():
    manifest = Manifest(
        generation("g1", "one"), generation("g2", None), generation("g0", "old"), {"ranker": "fit"}
    )
    assert Manifest.from_json(manifest.to_json()) == manifest
    assert manifest.blobs == {"words", "one", "old", "fit"}
    assert [it.name for it in manifest.written] == ["g1", "g2"]


def test_a_byte_a_dimension_keeps_the_direction_at_any_scale():
    vectors = np.random.default_rng(0).normal(size=(3, 384)) * [[1e-6], [1], [1e6]]
    assert (unit(quantise(vectors)) * unit(vectors)).sum(axis=1).min() > 0.9999
    assert not unit(quantise(np.zeros((1, 4)))).any()


def test_batches_end_by_weight_and_lose_nothing():
    assert list(batched([1, 2, 9, 1, 1], 3, weight=int)) == [[1, 2], [9], [1, 1]]


def test_a_sample_is_repeatable_and_spread_over_the_stream():
    sample = sampled(iter(range(10_000)), 200)
    assert sample == sampled(range(10_000), 200)
    assert len(set(sample)) == 200
    assert 4_000 < np.mean(sample) < 6_000
