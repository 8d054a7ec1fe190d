"""A cluster's filter, against what the runs meant."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mappings.errors import InputError
from mappings.filters import facets_of
from mappings.memberships import clauses_at, cluster_at, member_facets, moving_facets

CLUSTERS = (1, 10, 11)
clusters = st.sampled_from([None, *CLUSTERS])


def found_in(facets, run):
    ranges = {it: clauses_at({"_cluster": it}, run)[0].ranges[0] for it in CLUSTERS}
    return [id for id, it in ranges.items() if any(it.low <= facet <= it.high for facet in facets)]


@settings(derandomize=True, deadline=None, database=None, max_examples=200)
@given(clusters, st.integers(0, 9), st.lists(st.tuples(clusters, st.booleans()), max_size=6))
def test_a_filter_sees_the_last_published_run_however_many_died(visible, published, runs):
    facets = member_facets(visible)
    for target, is_published in runs:
        if cluster_at(facets, published + 1) != target:
            facets = moving_facets(cluster_at(facets, published), target, published + 1)
        assert found_in(facets, published) == ([visible] if visible else [])
        if is_published:
            visible, published = target, published + 1
        assert found_in(facets, published) == ([visible] if visible else [])
        assert cluster_at(facets, published) == visible


def test_metadata_cannot_pass_for_a_cluster():
    facets = facets_of({"_cluster": 1, "cluster": 1, "cluster/1/b/000000000": ""})
    assert (found_in(facets, 1), cluster_at(facets, 1)) == ([], None)


@pytest.mark.parametrize("wanted", ["billing", -1, {"gte": 1}, "1" * 5_000, [1, "²"]])
def test_a_filter_on_clusters_takes_their_ids(wanted):
    with pytest.raises(InputError, match="takes cluster ids"):
        clauses_at({"_cluster": wanted}, 1)
