"""Clusters a collection, writes back the entries that moved, and publishes the run as a whole."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from indexer.catalog import Catalog
from indexer.generations import REWRITING
from indexer.grouping.centres import FIELDS, Centres, basis_of
from indexer.grouping.clusters import describing_terms, fit_centres
from indexer.grouping.placing import load_centres
from indexer.grouping.results import Cluster
from indexer.grouping.runs import Row, Run, Runs
from indexer.grouping.snapshot import Numbers, Snapshot, live_entries
from indexer.grouping.stable_ids import inherited_ids
from indexer.grouping.stored_clusters import CLUSTERS, KIND, MEMBERS, described
from indexer.lease import leased
from mappings.batches import batched
from mappings.entries import digest_of
from mappings.fields import Floats, Terms
from mappings.manifest import Clustering, Generation, Manifest
from mappings.memberships import cluster_at, moving_facets, with_cluster_facets
from mappings.progress import Progress
from mappings.store import Match, Store

_REFIT_SHARE = 0.1
_REPRESENTATIVES, _CENTRAL = 3, 200
_WRITTEN_AT_ONCE = 5_000


def find_clusters(
    catalog: Catalog, progress: Progress, k: int | None, *, refit: bool
) -> list[Cluster]:
    """The largest first. A K of None is the last run's; 0 leaves it to TCUSS."""
    store, runs = catalog.store, Runs(catalog.store, KIND)
    with leased(store, REWRITING) as lease:
        manifest = catalog.read().manifest
        generation, number = manifest.active, manifest.cluster_run
        progress.begin("Reading", store.count().entries)
        snapshot = Snapshot.of(
            progress.counted(live_entries(store, generation, FIELDS)), generation
        )

        last = runs.find(str(number))
        facts: dict[str, Any] = dict(last.facts) if last else {"k": 0, "unused": 1}
        k = facts["k"] if k is None else k
        progress.begin("Clustering")
        if centres := None if refit else _still_fitting(catalog, manifest, last, snapshot, k):
            places, similarities = centres.nearest(snapshot)
        else:
            centres, places, similarities = _refitted(catalog, manifest, snapshot, k, facts)
        lists = _lists(snapshot, centres, _members(places, similarities, len(centres.ids)))

        facts["state"] = digest_of(centres.basis, list(snapshot.revisions), lists)
        if not last or facts != last.facts:
            progress.begin("Storing")
            _write_back(store, manifest, snapshot, centres.ids_at(places))
            run = runs.write(facts, lists, str(number + 1))
            lease.check()
            published = Clustering(number + 1, catalog.write_blob(centres.to_bytes()))
            catalog.update(lambda it: replace(it, clustering=published))
            runs.sweep(run, last, name=str(number + 1))
    clusters = zip(described(store, lists[CLUSTERS]), lists[CLUSTERS], strict=True)
    return [
        replace(it, ids=lists[MEMBERS][row["start"] : row["start"] + it.size])
        for it, row in clusters
    ]


def _still_fitting(
    catalog: Catalog, manifest: Manifest, last: Run | None, snapshot: Snapshot, k: int
) -> Centres | None:
    """The published centres, unless the collection has changed substantially since their fit."""
    if not last or not manifest.clustering or last.facts["k"] != k:
        return None
    then = last.facts["entries"]
    unchanged = int((np.array(snapshot.revisions) <= last.facts["revision"]).sum())
    if max(len(snapshot), then) - unchanged > _REFIT_SHARE * then:
        return None
    centres = load_centres(catalog, manifest.clustering.model)
    return centres if centres.basis == basis_of(manifest.active) else None


def _refitted(
    catalog: Catalog, manifest: Manifest, snapshot: Snapshot, k: int, facts: dict[str, Any]
) -> tuple[Centres, Numbers, Floats]:
    """Also notes the fit in `facts`."""
    analyser = catalog.pipeline(manifest.active).analyser
    blend, vectors = fit_centres(snapshot, analyser, k or None)
    centres = Centres(basis_of(manifest.active), blend, vectors, (), ())
    places, similarities = centres.nearest(snapshot)
    old = (cluster_at(it, manifest.cluster_run) for it in snapshot.facets)
    memberships = zip(places.tolist(), old, strict=True)
    ids, unused = inherited_ids(
        (it for it in memberships if it[0] >= 0), len(vectors), facts["unused"]
    )
    terms = describing_terms(snapshot, _members(places, similarities, len(ids)), analyser)
    facts.update(
        k=k, unused=unused, entries=len(snapshot), revision=max(snapshot.revisions, default=0)
    )
    return replace(centres, ids=ids, terms=terms), places, similarities


def _members(places: Numbers, similarities: Floats, count: int) -> list[Numbers]:
    """Of each centre, the most central first."""
    order = np.lexsort((-similarities.round(4), places))
    return np.split(order, places[order].searchsorted(np.arange(count)))[1:]


def _lists(
    snapshot: Snapshot, centres: Centres, members: Sequence[Numbers]
) -> dict[str, list[Row]]:
    rows, ids = [], list[str]()
    for place in sorted(range(len(members)), key=lambda it: (-len(members[it]), centres.ids[it])):
        if own := members[place].tolist():
            distinct: dict[str, str] = {}
            for entry in own[:_CENTRAL]:
                distinct.setdefault(snapshot.question(entry).lower(), snapshot.ids[entry])
            rows.append(
                {
                    "id": centres.ids[place],
                    "start": len(ids),
                    "size": len(own),
                    "terms": centres.terms[place],
                    "representatives": [*distinct.values()][:_REPRESENTATIVES],
                }
            )
            ids += [snapshot.ids[it] for it in own]
    return {CLUSTERS: rows, MEMBERS: ids}


def _write_back(
    store: Store, manifest: Manifest, snapshot: Snapshot, targets: Sequence[int | None]
) -> None:
    """To the revisions that the run saw, in every generation that could become the active one."""
    for generation in manifest.kept:
        held: Iterable[tuple[int, Terms]] = enumerate(snapshot.facets)
        if generation != manifest.active:
            held = _facets_in(store, generation, snapshot)
        moves = _moves(held, targets, manifest.cluster_run)
        for batch in batched(moves, _WRITTEN_AT_ONCE):
            store.replace_facets(generation.name, {snapshot.match(it): new for it, new in batch})
    store.refresh()


def _facets_in(
    store: Store, generation: Generation, snapshot: Snapshot
) -> Iterator[tuple[int, Terms]]:
    numbers = {snapshot.match(entry): entry for entry in range(len(snapshot))}
    for it in store.scan_documents(generation.name, ()):
        if not it.position and (match := Match(it.entry_id, it.revision, it.phrasings)) in numbers:
            yield numbers[match], it.facets


def _moves(
    held: Iterable[tuple[int, Terms]], targets: Sequence[int | None], published: int
) -> Iterator[tuple[int, Terms]]:
    """New facets for each entry that the next run would otherwise show in a wrong cluster."""
    for entry, facets in held:
        if cluster_at(facets, published + 1) != targets[entry]:
            own = moving_facets(cluster_at(facets, published), targets[entry], published + 1)
            yield entry, with_cluster_facets(facets, own)
