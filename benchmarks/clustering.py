"""TCUSS beside k-means and bisecting k-means on the same vectors, and with each step taken out.

python -m benchmarks.clustering DATA [--store LOCATION] [--sets stackoverflow,20newsgroups]

Accuracy matches clusters to labels one to one; an outlier, or an entry of an unmatched cluster, is
wrong. A quarter of the Stack Overflow titles (every fourth) helped to choose TCUSS's constants.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from sklearn.cluster import BisectingKMeans, KMeans
from sklearn.metrics import normalized_mutual_info_score
from sklearn.metrics.cluster import contingency_matrix

from askalike import Cluster, Collection
from benchmarks.datasets import print_header, print_row, read_rows
from benchmarks.forums import indexed, parser_for, stored_vectors
from indexer.catalog import Catalog
from indexer.grouping import tcuss
from indexer.grouping.centres import FIELDS, OUTLIER, Blend, Centres
from indexer.grouping.clusters import centres_of, lexicon_weight, sample_of
from indexer.grouping.concepts import Concepts
from indexer.grouping.snapshot import Numbers, Snapshot, live_entries
from indexer.stores import open_store
from mappings.fields import Floats

SETS = ("stackoverflow", "20newsgroups")
SEEDS = range(3)


def row_of(text: str) -> dict[str, str]:
    """A newsgroup message's first line is its subject."""
    title, _, body = text.strip().partition("\n")
    return {"question": title, "body": body.strip()}


def accuracy(labels: Numbers, found: Numbers) -> float:
    counts = contingency_matrix(labels[found != OUTLIER], found[found != OUTLIER])
    return float(counts[linear_sum_assignment(counts, maximize=True)].sum() / len(labels))


def as_numbers(clusters: Sequence[Cluster], size: int) -> Numbers:
    found = np.full(size, OUTLIER)
    for cluster in clusters:
        found[[*map(int, cluster.ids)]] = cluster.cluster
    return found


def literal_split(graph: coo_array, k: int) -> list[Numbers]:
    """Every component counts, however small."""
    ends = tcuss.breaking_links(graph)
    kept = ends[max(k - (graph.shape[0] - len(ends)), 0) :]
    labels = connected_components(coo_array((np.ones(len(kept)), kept.T), graph.shape), False)[1]
    return [np.flatnonzero(labels == it) for it in np.argsort(-np.bincount(labels))[:k]]


def variant(texts: Floats, k: int, without: str) -> Numbers:
    nearest = tcuss.nearest_neighbours(texts, k)
    smooth = texts if without == "smoothing" else tcuss.smoothed(texts, nearest)
    count = k if without == "rejoining" else tcuss.parts_for(len(texts), k)
    split = literal_split if without == "specks" else tcuss.split
    parts = split(tcuss.linked(smooth, nearest), count)
    cores = parts if without == "cores" else [tcuss.core(smooth, it) for it in parts]
    clusters = tcuss.rejoined(tcuss.assign(smooth, cores), texts, nearest, k)
    if without == "assigning":
        clusters[np.setdiff1d(np.arange(len(texts)), np.concatenate(cores))] = OUTLIER
    return clusters


def ablations(forum: Collection, k: int) -> Iterator[tuple[str, Numbers]]:
    with closing(open_store(forum.settings.connection, forum.name)) as store:
        catalog = Catalog(forum.name, store, forum.settings.resources)
        generation = catalog.read().manifest.active
        snapshot = Snapshot.of(live_entries(store, generation, FIELDS), generation)
        word, sample = catalog.pipeline(generation).analyser.word, sample_of(snapshot, k)
        terms = [snapshot.terms[it] for it in sample]
        concepts, spellings = Concepts.fit(terms, word), Concepts.fit(terms, word, sense_weight=0)
    usual = Blend(concepts, lexicon_weight(k))

    def run(cluster: Callable[[Floats], Numbers], blend: Blend = usual) -> Numbers:
        texts = blend(snapshot, sample)
        return Centres("", blend, centres_of(texts, cluster(texts)), (), ()).nearest(snapshot)[0]

    def whole(texts: Floats) -> Numbers:
        return tcuss.tcuss(texts, k)

    yield "without concept lists", run(whole, Blend(concepts, 0))
    yield "without the lexicon's senses", run(whole, Blend(spellings, usual.weight))
    yield "without the stored vectors", run(whole, Blend(concepts, 1_000))
    yield "without smoothing", run(lambda it: variant(it, k, "smoothing"))
    yield "with specks counted towards K", run(lambda it: variant(it, k, "specks"))
    yield "without cliques: whole components as cores", run(lambda it: variant(it, k, "cores"))
    yield "without splitting past K", run(lambda it: variant(it, k, "rejoining"))
    cores = np.full(len(snapshot), OUTLIER)
    cores[sample] = variant(usual(snapshot, sample), k, "assigning")
    yield "without assigning the rest", cores
    yield "k-means in place of steps 2 to 5", run(KMeans(k, n_init=1, random_state=0).fit_predict)


def compare(name: str, data: Path, store: str | None) -> None:
    rows = read_rows(data, f"clustering/{name}")
    names, labels = np.unique([row["label"] for row in rows], return_inverse=True)
    untuned = np.arange(len(rows)) % 4 > 0

    def show(method: str, *runs: Numbers) -> None:
        scores = [
            (
                accuracy(labels, it),
                accuracy(labels[untuned], it[untuned]),
                normalized_mutual_info_score(labels, it),
            )
            for it in runs
        ]
        clusters = len(set(runs[0]) - {OUTLIER})
        print_row(method, clusters, *map(float, np.mean(scores, axis=0)))

    print_header(name, "Clusters", "Accuracy", "On the other three quarters", "NMI")
    with indexed(name, [row_of(row["text"]) for row in rows], store) as forum:
        k, vectors = len(names), stored_vectors(forum)
        show("TCUSS, K given", as_numbers(forum.cluster(k, refit=True), len(rows)))
        show("TCUSS, without K", as_numbers(forum.cluster(0), len(rows)))
        for method, kind in {"k-means": KMeans, "bisecting k-means": BisectingKMeans}.items():
            runs = (kind(k, init="k-means++", random_state=it).fit_predict(vectors) for it in SEEDS)
            show(f"{method}, mean of {len(SEEDS)} seeds", *runs)
        for method, found in ablations(forum, k):
            show(method, found)


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--sets", default=",".join(SETS))
    arguments = parser.parse_args()
    for name in arguments.sets.split(","):
        compare(name, arguments.data, arguments.store)


if __name__ == "__main__":
    main()
