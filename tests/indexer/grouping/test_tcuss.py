"""Each step of TCUSS."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components
from sklearn.cluster import KMeans

from indexer.grouping.concepts import Concepts, concept_lists
from indexer.grouping.tcuss import assign, breaking_links, core, rejoined, smoothed, split, tcuss
from mappings.fields import unit
from tests.indexer.grouping.made_up import as_sets, blobs

TEXTS = ["car insur", "automobil insur", "banana cake", "car", "automobil", "banana", "quickly"]


@pytest.fixture(scope="module")
def word(analyser):
    return analyser.word


def on_circle(degrees):
    radians = np.radians(degrees)
    return np.column_stack([np.cos(radians), np.sin(radians)]).astype(np.float32)


def path(weights):
    return csr_array(np.diag(weights, 1))


def test_a_concept_list_counts_nouns_alone(word):
    concepts = Concepts.fit(TEXTS, word)
    assert "quickly" not in concepts.nouns
    (counts,) = concept_lists(["car quickly car banana"], concepts.nouns).toarray()
    assert counts[concepts.nouns["car"]] > counts[concepts.nouns["banana"]] > 0
    assert np.count_nonzero(counts) == 2
    assert not concepts.vectors(["quickly", "unseen", ""]).any()


@pytest.mark.parametrize("nouns", [("car", "automobil", "banana"), ("医生", "大夫", "香蕉")])
def test_the_lexicon_brings_synonyms_together(word, nouns):
    noun, synonym, other = Concepts.fit(nouns, word).vectors(nouns)
    assert noun @ synonym > 0.01 > abs(noun @ other)
    noun, synonym, _ = Concepts.fit(nouns, word, sense_weight=0).vectors(nouns)
    assert abs(noun @ synonym) < 1e-3


def test_breaking_the_links_in_order_is_raising_a_threshold():
    chance = np.random.default_rng(0)
    weights = np.triu(chance.random((30, 30)), 1)
    ends = breaking_links(csr_array(weights))
    for broken, (a, b) in enumerate(ends.tolist(), 1):
        above = weights > weights[min(a, b), max(a, b)]
        assert connected_components(above, directed=False)[0] == broken + 1


def test_the_split_passes_over_a_speck():
    # Text 0 falls off first; the two halves part only at a higher threshold.
    components = split(path([0.1, 0.9, 0.9, 0.9, 0.5, 0.9, 0.9]), 2)
    assert [it.tolist() for it in components] == [[0, 1, 2, 3, 4], [5, 6, 7]]


def test_a_core_leaves_out_the_ends_of_a_chain():
    texts = on_circle([0, 20, 40, 44, 46, 48, 50, 54, 74, 94])
    members = core(texts, np.arange(10))
    assert {2, 3, 4, 5, 6, 7} <= set(members.tolist())
    assert not {0, 9} & set(members.tolist())


def test_the_rest_go_to_the_most_similar_core_and_cores_stay():
    texts = on_circle([0, 80, 90, 10, 100])
    assert assign(texts, [np.array([0, 1]), np.array([2])]).tolist() == [0, 0, 1, 0, 1]


def test_linked_clusters_are_joined_first_and_then_the_most_similar():
    texts, clusters = on_circle([0, 0, 90, 90, 100, 100, 200, 200]), np.repeat(range(4), 2)
    nearest = np.array([[0, 2], [1, 3], [2, 0], [3, 1], [4, 5], [5, 4], [6, 7], [7, 6]])
    assert rejoined(clusters, texts, nearest, 3).tolist() == [0, 0, 0, 0, 1, 1, 2, 2]
    assert rejoined(clusters, texts, nearest, 2).tolist() == [0, 0, 0, 0, 0, 0, 1, 1]


def test_smoothing_draws_a_text_to_its_neighbours():
    texts = on_circle([0, 0, 40])
    smooth = smoothed(texts, np.array([[0, 1], [1, 0], [2, 0]]))
    assert smooth[2] @ texts[0] > texts[2] @ texts[0] + 0.1


def test_clusters_of_unequal_sizes_are_found():
    texts, labels = blobs([60, 40, 25, 20], spread=0.8, dimensions=200)
    assert as_sets(tcuss(texts, 4)) == as_sets(labels)


def test_without_k_the_number_of_clusters_is_found():
    texts, labels = blobs([60, 50, 40, 40, 30, 30, 25, 20], spread=0.8, dimensions=200)
    assert as_sets(tcuss(texts)) == as_sets(labels)


def test_it_keeps_a_wide_topic_whole_where_k_means_cuts_it():
    texts = on_circle(
        [*np.linspace(0, 90, 200), *np.linspace(170, 172, 20), *np.linspace(190, 192, 20)]
    )
    labels = np.repeat([0, 1, 2], [200, 20, 20])
    assert as_sets(tcuss(texts, 3)) == as_sets(labels)
    assert as_sets(KMeans(3, n_init=3, random_state=0).fit_predict(texts)) != as_sets(labels)


@settings(derandomize=True, deadline=None, database=None, max_examples=60)
@given(st.integers(1, 30), st.integers(1, 30), st.integers(1, 40), st.integers(0, 99))
def test_k_clusters_are_made_if_there_are_as_many_texts(size, distinct, k, seed):
    chance = np.random.default_rng(seed)
    texts = unit(chance.normal(size=(distinct, 4)))[chance.integers(distinct, size=size)]
    assert set(tcuss(texts, k).tolist()) == set(range(min(k, size)))
