"""Clustering a collection, and the cluster ids that search filters on."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from askalike import BusyError, InputError, NotFoundError, StoreError
from indexer.grouping import cluster_runs
from indexer.grouping.results import every
from tests.askalike.forum import POSTS, TOPICS, command, entries, objects, sets_of, table

BY_TOPIC = {frozenset(it["id"] for it in POSTS if it["id"].startswith(topic)) for topic in TOPICS}


def members(clusters):
    return {it.cluster: set(it.ids) for it in clusters}


def filtered(forum, ids=range(1, 9)):
    """What search finds in each cluster that has anything."""
    hits = {it: forum.search("any", top=99, filter={"_cluster": it}).hits for it in ids}
    return {cluster: {it.id for it in own} for cluster, own in hits.items() if own}


def home_of(clusters, entry_id):
    return next(it.cluster for it in clusters if entry_id in it.ids)


@pytest.fixture
def written(faq_store, monkeypatch):
    """The ids whose facets were replaced."""
    ids, replace_facets = [], type(faq_store).replace_facets

    def watched(self, generation, facets):
        ids.extend(it.entry_id for it in facets)
        replace_facets(self, generation, facets)

    monkeypatch.setattr(type(faq_store), "replace_facets", watched)
    return ids


def test_ids_are_stored_stable_and_given_at_ingest(faq, faq_store, written):
    faq.add(it | {"metadata": {"cluster": "mine"}} for it in POSTS)
    records = list(faq_store.scan_records())
    clusters = faq.cluster(3)
    assert sets_of(clusters) == BY_TOPIC
    assert filtered(faq) == members(clusters)
    assert list(faq_store.scan_records()) == records
    for post in POSTS[::4]:
        (hit,) = faq.search(post["question"], top=1, sources=["embedding"]).hits
        assert hit.id == post["id"]
    assert len(faq.search("any", top=99, filter={"_cluster": [1, 2], "cluster": "mine"}).hits) == 20

    written.clear()
    assert faq.cluster() == faq.cluster(refit=True) == clusters
    faq.add([{"id": "new", "question": "Can I freeze a banana cake?"}])
    wanted = members(clusters)
    wanted[home_of(clusters, "cake-lemon-0")].add("new")
    assert filtered(faq) == members(faq.cluster()) == members(faq.cluster(refit=True)) == wanted
    assert written == []


def test_a_run_appears_whole_or_not_at_all_and_spares_a_newer_edit(faq, faq_store, monkeypatch):
    faq.add(POSTS)
    before, write_back = members(faq.cluster(1)), cluster_runs._write_back

    def dies(*arguments):
        write_back(*arguments)
        raise StoreError("the run died")

    monkeypatch.setattr(cluster_runs, "_write_back", dies)
    with pytest.raises(StoreError):
        faq.cluster(5)
    assert filtered(faq) == before
    assert [it.size for it in faq.stored_clusters().items] == [len(POSTS)]

    def is_overtaken(*arguments):
        faq.put({"id": "cake-lemon-0", "question": "Is there a night train to Berlin?"})
        faq.delete("train-Oslo-0")
        write_back(*arguments)

    monkeypatch.setattr(cluster_runs, "_write_back", is_overtaken)
    faq.cluster(3)
    monkeypatch.undo()
    assert faq.search("night train to Berlin").hits[0].question.endswith("Berlin?")
    stored = faq_store.scan_documents(faq.status().generation, ())
    assert len(list(stored)) == len(POSTS) - 1
    after = faq.cluster()
    assert home_of(after, "cake-lemon-0") == home_of(after, "train-Rome-0")
    assert filtered(faq) == members(after)


def test_clusters_outlast_a_rebuild_and_a_roll_back(faq):
    faq.add(POSTS)
    clusters = members(faq.cluster(3))
    faq.rebuild()
    assert filtered(faq) == clusters
    clusters = members(faq.cluster(2))
    faq.roll_back()
    assert filtered(faq) == clusters


def test_no_entries_one_and_identical_ones(faq):
    faq.add(entries({"0": "Where is my parcel?"}))
    assert members(faq.cluster()) == {1: {"0"}}
    faq.add(entries(dict.fromkeys("12", "Where is my parcel?")))
    assert members(faq.cluster(2)) == filtered(faq) == {1: {"0", "1", "2"}}
    faq.delete(["0", "1", "2"])
    assert faq.cluster() == faq.stored_clusters().items == []
    faq.add(entries({"3": "???"}))
    assert faq.cluster() == []


def test_ten_thousand_identical_questions_are_one_cluster_and_one_group(faq):
    faq.add(entries(dict.fromkeys(map(str, range(10_000)), "Where is my parcel?")))
    (cluster,), (group,) = faq.cluster(), faq.duplicates()
    assert cluster.size == len(group.ids) == 10_000
    assert len(cluster.representatives) == 1
    page = faq.cluster_members(cluster.cluster, offset=9_990)
    assert ([it.id for it in page.items], page.next) == (cluster.ids[9_990:], None)


def test_new_vectors_are_not_compared_with_the_old_centres(embedded):
    embedded.add(POSTS)
    clusters = embedded.cluster(3)
    embedded.rebuild(encoder="multilingual")
    embedded.add([{"id": "new", "question": "Can I freeze a banana cake?"}])
    wanted = members(clusters)
    assert filtered(embedded) == wanted
    wanted[home_of(clusters, "cake-lemon-0")].add("new")
    assert members(embedded.cluster()) == filtered(embedded) == wanted


def test_a_new_topic_gets_a_new_id_and_an_outlier_none(embedded):
    embedded.add(POSTS[:20])
    old = members(embedded.cluster(2))
    embedded.add([{"id": "odd", "question": "Why do whales sing?"}])
    assert members(embedded.cluster()) == old
    embedded.delete("odd")
    embedded.add(POSTS[20:])
    assert members(embedded.cluster(3)) == old | {3: {it["id"] for it in POSTS[20:]}}


def test_without_k_no_cluster_mixes_topics_and_each_is_described(embedded):
    embedded.add(POSTS)
    clusters = embedded.cluster()
    assert 3 <= len(clusters) <= 6
    for it, stored in zip(clusters, every(embedded.stored_clusters), strict=True):
        (topic,) = {id.split("-")[0] for id in it.ids}
        assert topic in it.terms
        assert it.representatives[0].id == it.ids[0]
        assert (stored.terms, stored.size, stored.ids) == (it.terms, len(it.ids), ())


def test_two_runs_at_once_give_one_result(embedded):
    embedded.add(POSTS)

    def run(k):
        with suppress(BusyError):
            embedded.cluster(k)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(run, [3, 3]))
    assert set(map(frozenset, filtered(embedded).values())) == BY_TOPIC


def test_the_command_in_each_form(embedded, tmp_path):
    embedded.add(POSTS)
    lines = objects(embedded, "cluster", "--k", 3)
    assert {frozenset(it["ids"]) for it in lines} == BY_TOPIC
    first = lines[0]
    shown = command(embedded, "cluster", "--csv", tmp_path / "out.csv").stdout
    assert f"Cluster {first['cluster']} (10 entries): {', '.join(first['terms'])}" in shown
    rows = table((tmp_path / "out.csv").read_bytes())
    assert [it["id"] for it in rows] == [id for it in lines for id in it["ids"]]
    (result,) = objects(embedded, "search", "any", "--filter", f"_cluster={first['cluster']}")
    assert {it["id"] for it in result["hits"]} < set(first["ids"])


def test_mistakes_are_named(embedded):
    with pytest.raises(NotFoundError, match="no collection"):
        embedded.cluster()
    embedded.add(POSTS[:1])
    assert filtered(embedded) == {}
    with pytest.raises(InputError, match="k is -1"):
        embedded.cluster(-1)
    with pytest.raises(NotFoundError, match="no cluster 7"):
        embedded.cluster_members(7)
