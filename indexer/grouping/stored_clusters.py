"""Reads the clusters of the published run."""

from collections.abc import Sequence

from indexer.catalog import Catalog
from indexer.grouping.results import Cluster, Member, Page
from indexer.grouping.runs import Row, Run, Runs, check_page, member_of, paged
from mappings.errors import NotFoundError
from mappings.store import Store

KIND = "clusters"
CLUSTERS = "clusters"
MEMBERS = "members"
"""Entry ids, cluster after cluster."""


class StoredClusters:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog, self._store = catalog, catalog.store
        self._runs = Runs(catalog.store, KIND)

    def clusters(self, offset: int, limit: int) -> Page[Cluster]:
        check_page(offset, limit)
        if not (run := self._published()):
            return Page([], 0, None, None)
        rows, total = self._runs.rows(run, CLUSTERS, offset), run.sizes[CLUSTERS]
        return paged(rows, lambda it: described(self._store, it), run, total, offset, limit)

    def members(self, cluster: int, offset: int, limit: int) -> Page[Member]:
        check_page(offset, limit)
        run = self._published()
        rows = self._runs.rows(run, CLUSTERS) if run else ()
        if not (row := next((it for it in rows if it["id"] == cluster), None)) or not run:
            raise NotFoundError(f"there is no cluster {cluster}")
        ids = self._runs.rows(run, MEMBERS, row["start"] + offset)
        return paged(ids, lambda it: _members(self._store, it), run, row["size"], offset, limit)

    def _published(self) -> Run | None:
        number = self._catalog.read().manifest.cluster_run
        while not (run := self._runs.find(str(number))):  # The next may just have replaced it.
            tried, number = number, self._catalog.read().manifest.cluster_run
            if number == tried:
                return None
        return run


def described(store: Store, rows: Sequence[Row]) -> list[Cluster]:
    ids = [id for row in rows for id in row["representatives"]]
    members = dict(zip(ids, _members(store, ids), strict=True))
    return [
        Cluster(
            row["id"],
            row["size"],
            row["terms"],
            [*filter(None, map(members.get, row["representatives"]))],
        )
        for row in rows
    ]


def _members(store: Store, ids: Sequence[str]) -> list[Member | None]:
    entries = {id: record.entry for id, record in store.read_records(ids).items()}
    return [member_of(entry) if (entry := entries.get(id)) else None for id in ids]
