"""The contract of every store: retrieval."""

import numpy as np

from mappings import limits
from mappings.fields import Document, quantise, unit
from mappings.filters import Between, Either, facets_of
from mappings.store import MANIFEST_KEY, Probe
from tests.indexer.stores.samples import (
    BANDS,
    EMBEDDING,
    FIELDS,
    SEARCHED,
    TOKENS,
    TOPICS,
    add,
    documents_of,
    found,
    match_of,
    plain,
    probe,
    put,
    record_of,
    vector_of,
)


def test_a_small_collection_is_ranked_by_exact_cosine(store):
    words = np.random.default_rng(0).integers(30, size=(80, 5))
    texts = [" ".join(f"w{word}" for word in row) for row in words]
    add(store, *(record_of(str(n), *texts[2 * n : 2 * n + 2]) for n in range(40)))

    for field in (EMBEDDING, TOPICS):
        query = probe("w1 w2 w3", field)
        cosines = unit(np.array([vector_of(text, field) for text in texts])) @ unit(query.value)
        best = [str(number) for number in np.argsort(-cosines.reshape(40, 2).max(axis=1))]
        assert found(store, query, limit=10) == best[:10]
        assert found(store, query, limit=limits.HITS) == best


def test_tokens_are_ranked_by_bm25(store):
    texts = {
        "rare": "rare filler filler",
        "twice": "usual usual filler",
        "once": "usual filler filler",
        "long": "usual" + " filler" * 12,
        "none": "filler filler filler",
    }
    add(store, *(record_of(id, text) for id, text in texts.items()))

    assert found(store, probe("usual rare", TOKENS)) == ["rare", "twice", "once", "long"]
    assert found(store, probe("unknown", TOKENS)) == []
    assert found(store, Probe(TOKENS, ())) == []


def test_keywords_are_ranked_by_how_many_are_shared(store):
    texts = {"three": "a b c v w x y z", "two": "a b", "rare": "d", "none": "e"}
    common = [record_of(f"common{n}", "a") for n in range(5)]
    add(store, *(record_of(id, text) for id, text in texts.items()), *common)

    ranking = found(store, probe("a b c d", BANDS), limit=20)
    assert ranking[:2] == ["three", "two"]
    assert set(ranking[2:]) == {"rare", *(record.id for record in common)}
    assert found(store, Probe(BANDS, ())) == []


def test_terms_are_matched_as_they_are_and_never_read_as_syntax(store):
    terms = ["c++", "c#", "c", "OR", "NOT", '"', "*", "a*", "a:b", "-x", "(", "1.5", "退款", "退"]
    add(store, *(record_of(term, term) for term in terms))
    many = tuple(f"w{number}" for number in range(3_000))

    for field in (TOKENS, BANDS):
        rankings = store.retrieve("g1", [probe(term, field) for term in terms], (), 10).rankings
        assert [[match.entry_id for match in each] for each in rankings] == [[t] for t in terms]
        assert found(store, Probe(field, ("c++", *many))) == ["c++"]


def test_another_collection_does_not_change_a_ranking(store, connect, store_location):
    add(store, record_of("x", "x"), record_of("y1", "y"), record_of("y2", "y"))
    neighbour = connect(store_location, "-2")
    neighbour.create_generation("g1", FIELDS, [], 0)
    add(neighbour, *(record_of(f"theirs{n}", "x") for n in range(20)))

    first, *rest = found(store, probe("x y", TOKENS))
    assert (first, set(rest)) == ("x", {"y1", "y2"})


def test_an_entry_with_the_most_phrasings_takes_one_place(store):
    crowd = record_of("crowd", *(f"reset my password {n}" for n in range(limits.PHRASINGS)))
    others = [record_of(f"other{n}", f"password a{n} b{n} c{n} d{n}") for n in range(6)]
    add(store, crowd, *others)

    probes = [probe("reset my password", field) for field in SEARCHED]
    for ranking in store.retrieve("g1", probes, (), 5).rankings:
        assert ranking[0] == match_of(crowd)
        assert len(ranking) == len(set(ranking)) == 5
    documents = store.resolve("g1", [match_of(crowd)])[match_of(crowd)].documents
    assert tuple(document.text for document in documents) == crowd.entry.questions


def test_a_document_without_a_field_is_not_found_by_it(store):
    probes = [probe("words", field) for field in SEARCHED]
    assert store.retrieve("g1", [*probes, None], (), 5).rankings == [[]] * 5

    add(store, record_of("bare", "words"), values=lambda text: {})
    add(store, whole := record_of("whole", "words"))

    assert store.retrieve("g1", probes, (), 5).rankings == [[match_of(whole)]] * 4
    assert sorted(found(store, None)) == ["bare", "whole"]


def test_filters_mean_the_same_for_every_probe(store):
    metadata = {
        "a": {"team": "billing", "votes": 3, "at": "2024-05-05T18:00:00", "tags": ["x", "y"]},
        "b": {"team": "Billing", "votes": -1.5, "at": "2024-05-06", "owner": {"name": "李"}},
        "c": {"team": "sales", "votes": "20", "tags": ["y"], "public": True},
        "d": {},
    }
    add(store, *(record_of(id, "same words", metadata=each) for id, each in metadata.items()))

    for filter, expected in [
        ({"team": "billing"}, "a"),
        ({"team": ["billing", "sales"]}, "ac"),
        ({"team": []}, ""),
        ({"tags": "y", "public": True}, "c"),
        ({"owner.name": "李"}, "b"),
        ({"unknown": "billing"}, ""),
        ({"votes": {"gte": 3}}, "ac"),
        ({"votes": {"gt": -2, "lt": 20}}, "ab"),
        ({"votes": {"gt": 5, "lt": 4}}, ""),
        ({"at": {"lte": "2024-05-05"}}, "a"),
    ]:
        for each in (None, *(probe("same words", field) for field in SEARCHED)):
            assert "".join(sorted(found(store, each, filter=filter))) == expected, filter


def test_a_probe_of_none_keeps_its_order_as_the_limit_grows(store):
    add(store, *(record_of(str(number), "one", "two") for number in range(25)))
    everything = found(store, None, limit=100)
    assert sorted(everything, key=int) == [str(number) for number in range(25)]
    assert found(store, None, limit=10) == everything[:10]


def test_retrieval_sees_writes_after_a_refresh_and_the_manifest_at_once(
    store, connect, store_location
):
    assert store.retrieve("g1", [], (), 5).manifest_version is None
    assert found(store, probe("about a")) == []
    writer = connect(store_location)
    version = None
    for _ in range(2):
        version = writer.write_item(MANIFEST_KEY, b"{}", replaces=version)
        assert store.retrieve("g1", [probe("about a")], (), 5).manifest_version == version

    assert writer.commit([put(record_of("a"))], wait=False) == []
    writer.refresh()
    assert found(store, probe("about a")) == ["a"]


def _clustered(count):
    """Documents about 60 themes, with a third of a percent in group 0."""
    random = np.random.default_rng(0)
    themes = random.normal(size=(60, 384)) + 1
    vectors = quantise(themes[random.integers(60, size=count)] + random.normal(size=(count, 384)))
    groups = [facets_of({"group": group}) for group in range(300)]
    return vectors, [
        Document(str(row), 1, 0, 1, "", groups[row % 300], {"embedding": vector})
        for row, vector in enumerate(vectors)
    ]


def test_a_generation_fitted_for_many_finds_the_nearest_with_or_without_a_filter(blank):
    vectors, documents = _clustered(3_010)
    stored, queries = vectors[:3_000], vectors[3_000:]
    blank.create_generation("g1", [EMBEDDING], documents[:2_000], 200_000)
    blank.write_documents("g1", documents[:3_000])
    blank.refresh()

    for groups, floor in [(300, 0.95), (100, 0.95), (1, 1.0)]:
        filter = {"group": {"lt": groups}} if groups < 300 else None
        passing = np.flatnonzero(np.arange(3_000) % 300 < groups)
        recalled = 0
        for query in queries:
            nearest = passing[np.argsort(unit(stored[passing]) @ -unit(query))[:10]]
            ids = found(blank, Probe(EMBEDDING, query), filter=filter)
            recalled += len(set(map(int, ids)) & set(nearest))
        assert recalled / 100 >= floor, filter


def test_a_generation_fitted_for_many_finds_all_of_its_first_few(blank):
    vectors, documents = _clustered(2_000)
    blank.create_generation("g1", [EMBEDDING], documents, 200_000)
    blank.write_documents("g1", documents[:20])
    blank.refresh()
    assert len(found(blank, Probe(EMBEDDING, vectors[0]), limit=30)) == 20


def test_a_generation_fitted_to_many_phrasings_and_equal_vectors_finds_each_entry(blank):
    def values(text):
        return {"embedding": vector_of(text), "topics": vector_of("always the same", TOPICS)}

    records = [record_of(f"e{n}", *(f"e{n} e{n} p{m}" for m in range(40))) for n in range(20)]
    sample = [document for record in records for document in documents_of(record, values)]
    blank.create_generation("g1", FIELDS, sample, 50_000)
    add(blank, *records, values=values)

    for record in records[:5]:
        assert found(blank, probe(record.id), limit=3)[0] == record.id
    # Some, not all: an HNSW graph leaves most of many equal vectors unreachable.
    assert found(blank, probe("anything", TOPICS))


def test_replacing_facets_changes_what_filters_find_and_nothing_else(store):
    one, other = record_of("a", "red fox", "red dog", metadata={"k": 1}), record_of("b", "red hen")
    add(store, one, other)
    assert found(store, None, filter={"k": 2}) == []

    gone = match_of(record_of("b", revision=0))
    store.replace_facets("g1", dict.fromkeys([match_of(one), gone], facets_of({"k": 2})))
    store.refresh()

    assert found(store, None, filter={"k": 1}) == []
    for field in SEARCHED:
        assert found(store, probe("red dog", field), filter={"k": 2}) == ["a"]
    moved = record_of("a", "red fox", "red dog", metadata={"k": 2})
    held = store.scan_documents("g1", [field.name for field in FIELDS])
    assert plain(held) == plain([*documents_of(moved), *documents_of(other)])
    assert store.read_records(["a"]) == {"a": one}


def test_either_of_several_ranges_finds_what_each_does(store):
    add(store, *(record_of(id, metadata={"k": id}) for id in "abc"))
    a, c = (Between(*2 * facets_of({"k": id})) for id in "ac")
    for ranges, wanted in [((a, c), ["a", "c"]), ((), [])]:
        (ranking,) = store.retrieve("g1", [None], [Either(ranges)], 10).rankings
        assert [match.entry_id for match in ranking] == wanted
