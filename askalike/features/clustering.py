"""The collection's topics, found by TCUSS."""

from askalike.features.core import Core
from indexer.grouping.results import Cluster, Member, Page
from indexer.grouping.stored_clusters import StoredClusters
from mappings import limits
from mappings.errors import InputError


class Clustering(Core):
    def cluster(self, k: int | None = None, *, refit: bool = False) -> list[Cluster]:
        """Cluster the entries, the largest cluster first. Search can then filter on `_cluster`.

        `k` is the most clusters to make. It holds for later runs too; 0 leaves it to TCUSS again.
        The clusters are fitted anew once a tenth of the entries have changed, or with `refit`.
        """
        from indexer.grouping.cluster_runs import find_clusters

        check_k(k)
        self._catalog.read()
        return find_clusters(self._catalog, self.progress, k, refit=refit)

    def stored_clusters(self, *, offset: int = 0, limit: int = 50) -> Page[Cluster]:
        """Those of the last run, without their `ids`."""
        return StoredClusters(self._catalog).clusters(offset, limit)

    def cluster_members(self, cluster: int, *, offset: int = 0, limit: int = 50) -> Page[Member]:
        """As of the last run, the most central first."""
        return StoredClusters(self._catalog).members(cluster, offset, limit)


def check_k(k: int | None) -> None:
    if k is not None and not 0 <= k <= limits.CLUSTERS:
        raise InputError(f"k is {k}; it must be from 1 to {limits.CLUSTERS:,}, or 0 for any number")
