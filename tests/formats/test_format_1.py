"""A collection and its backup as version 0.1.0 wrote them. Never make these files again.

It was indexed from `faq.jsonl` without lexicons, which are not ours to publish. Then it got a
synonym group, an edit, a deletion, feedback, a ruling, and a run of each kind of grouping.
`entries.jsonl` is what it then held.
"""

import gzip
from pathlib import Path

import orjson
import pytest

from askalike import Collection, Entry
from rescorer.weighing import shipped_weights

FOLDER = Path(__file__).with_name("1")
ENTRIES = [
    Entry.from_json(orjson.loads(line))
    for line in (FOLDER / "entries.jsonl").read_bytes().splitlines()
]


@pytest.fixture
def gym(tmp_path):
    (tmp_path / "gym").mkdir()
    packed = (FOLDER / "collection.sqlite3.gz").read_bytes()
    (tmp_path / "gym" / "collection.sqlite3").write_bytes(gzip.decompress(packed))
    with Collection("gym", store=tmp_path) as collection:
        yield collection


def assert_is_whole(gym):
    assert list(gym.entries()) == ENTRIES
    assert gym.synonyms() == [["PT", "personal trainer"]]
    assert gym.search("can I test the gym before I sign up").hits[0].id == "e03"
    assert gym.search("something to dry off with").hits[0].id == "towel"  # By the feedback.
    assert [sorted(it.ids) for it in gym.duplicates(full=True)] == [["post", "repost"]]


def test_it_opens_whole_and_is_searched_without_a_rebuild(gym):
    before = gym.status()
    assert (before.format, before.models) == (1, ["confirmed queries", "ranker"])
    assert_is_whole(gym)
    for entry in ENTRIES[:24]:
        result = gym.search(entry.question)
        assert (result.verdict, result.hits[0].id) == ("answer", entry.id)
    assert {it.metadata["site"] for it in gym.search("gym", filter={"site": "north"}).hits} == {
        "north"
    }
    assert gym.status().generation == before.generation


def test_its_fitted_ranker_is_used(gym):
    assert gym._stages().ranker.weights is not shipped_weights()


def test_its_stored_runs_are_read(gym):
    assert [(it.group, it.ids) for it in gym.stored_duplicates().items] == [(1, ["post", "repost"])]
    assert [(it.cluster, it.size) for it in gym.stored_clusters().items] == [
        (1, 13),
        (2, 9),
        (3, 6),
    ]
    assert len(gym.search("gym", top=29, filter={"_cluster": 3}).hits) == 6
    assert [it.count for it in gym.stored_gaps().items] == [3]


def test_it_remembers_its_source_and_takes_writes(gym):
    report = gym.index(FOLDER / "faq.jsonl")
    assert (report.added, report.updated, report.kept) == (1, 0, ("towel",))
    assert gym.search("is the squash court open").hits[0].id == "gone"
    gym.delete("gone")
    gym.rebuild()
    assert_is_whole(gym)


def test_its_backup_restores_into_every_store(store_location, collection_name):
    with Collection(collection_name, store=store_location) as restored:
        restored.restore(FOLDER / "collection.backup")
        assert_is_whole(restored)
