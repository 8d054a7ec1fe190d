"""TCUSS: text clustering using semantic similarity.

After Xia, "Research on Semantic Text Similarity Based on Lexical Semantic Web and Deep Learning
Semantic Model".

1. Represent each text by its concept list, and measure their similarity (`concepts.py`).
2. Link the texts in a graph.
3. Split: raise a threshold on the links until the graph falls into K components.
4. Take a large clique of each component as its core, so that no member is there by chaining.
5. Assign every other text to the most similar core.

Departures, each measured in `benchmarks/clustering.py`:

- Lexicon similarity is blended with the stored vectors: a short question has a noun or two.
- A text links to its nearest neighbours only, since the full matrix grows with the square.
- Texts are smoothed over their neighbours before the links are weighed, or one text that mentions
  two topics holds them together.
- A speck that falls off does not count towards K. Taken literally, step 3 ends with one giant
  component and K - 1 strays.
- One threshold cuts a dense topic in two before it parts two loose ones. So the split goes past K,
  and the clusters that share the most links are joined again. This also makes K optional: the
  joining stops when no two share clearly more links than chance would give them.
- The clique is found greedily, since the largest is NP-hard to find.
"""

import math
from collections.abc import Sequence

import numpy as np
from scipy.cluster.hierarchy import DisjointSet
from scipy.sparse import coo_array, csr_array
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree

from indexer.grouping.neighbours import exact_neighbours
from indexer.grouping.snapshot import Numbers
from mappings.fields import Floats, unit

# Chosen on the train splits of Banking77 and CLINC150, and a quarter of the Stack Overflow titles.
_NEIGHBOURS = 15
_SMOOTHINGS = 2
_UNLIKE_SHARE = 0.3  # Of a component's pairs, the least similar are no edges of its clique.
_SPARE_PARTS, _MOST_SPARE_PARTS = 2, 300  # For each cluster wanted, and in all.
_ABOVE_CHANCE = 1.5

_CLIQUE_CANDIDATES = 600
_BLOCK = 500


def tcuss(texts: Floats, k: int | None = None) -> Numbers:
    """Each text's cluster, from 0. `texts` are unit rows, whose dot product is their similarity."""
    nearest = nearest_neighbours(texts, k)
    smooth = smoothed(texts, nearest)
    components = split(linked(smooth, nearest), parts_for(len(texts), k))
    clusters = assign(smooth, [core(smooth, component) for component in components])
    return rejoined(clusters, texts, nearest, k)


def parts_for(texts: int, k: int | None) -> int:
    """How far to split."""
    if not k:
        return min(math.ceil(1.5 * math.sqrt(texts)), max(texts // 3, 1))
    return min(k + min(_SPARE_PARTS * k, _MOST_SPARE_PARTS), max(texts // 2, k), texts)


def nearest_neighbours(texts: Floats, k: int | None) -> Numbers:
    """[texts, neighbours], each text itself included. Fewer than a small cluster would hold."""
    small = len(texts) / (2 * k) if k else 0.7 * math.sqrt(len(texts))
    return exact_neighbours(texts, texts, 1 + min(max(int(small), 1), _NEIGHBOURS))[1]


def smoothed(texts: Floats, nearest: Numbers) -> Floats:
    graph = _graph(np.ones(nearest.shape, np.float32), nearest)
    for _ in range(_SMOOTHINGS):
        texts = unit(graph @ texts)
    return texts


def linked(texts: Floats, nearest: Numbers) -> csr_array:
    """[texts, texts]: the similarity of each text to each of its neighbours."""
    blocks = (slice(start, start + _BLOCK) for start in range(0, len(texts), _BLOCK))
    similarities = [np.einsum("td,tnd->tn", texts[it], texts[nearest[it]]) for it in blocks]
    return _graph(np.vstack(similarities), nearest)


def split(graph: csr_array, count: int) -> list[Numbers]:
    """The components, largest first. A speck stays with the component that it fell from."""
    size = graph.shape[0]
    ends = breaking_links(graph)
    # Lowering the threshold again, link by link, shows how large a part each link held on.
    parts, held = DisjointSet(range(size)), np.empty(len(ends), int)
    for place, (a, b) in reversed(list(enumerate(ends.tolist()))):
        held[place] = min(parts.subset_size(a), parts.subset_size(b))
        parts.merge(a, b)
    sizes = np.sort([*held, *map(len, parts.subsets())])[::-1]

    kept = ends[held < sizes[count - 1]]
    rest = coo_array((np.ones(len(kept)), kept.T), shape=graph.shape)
    labels = connected_components(rest, directed=False)[1]
    largest = np.argsort(-np.bincount(labels), kind="stable")[:count]
    return [np.flatnonzero(labels == it) for it in largest]


def breaking_links(graph: csr_array) -> Numbers:
    """[links, 2]: those at which a component falls in two as the threshold rises, in that order.

    They are the maximum spanning tree's, so no threshold has to be tried.
    """
    distances = graph.copy()
    distances.data = 2 - distances.data
    tree = minimum_spanning_tree(distances).tocoo()
    return np.column_stack([tree.row, tree.col])[np.argsort(-tree.data, kind="stable")]


def core(texts: Floats, component: Numbers) -> Numbers:
    """A clique: every two of its texts are similar. The best linked texts are tried first."""
    central = np.argsort(-(texts[component] @ texts[component].mean(axis=0)), kind="stable")
    tried = component[central[:_CLIQUE_CANDIDATES]]
    similarities = texts[tried] @ texts[tried].T
    is_linked = similarities >= np.quantile(similarities, _UNLIKE_SHARE)
    clique, is_open = [], np.ones(len(tried), bool)
    for place in np.argsort(-is_linked.sum(axis=1), kind="stable"):
        if is_open[place]:
            clique.append(place)
            is_open &= is_linked[place]
    return tried[clique]


def assign(texts: Floats, cores: Sequence[Numbers]) -> Numbers:
    centres = unit(np.array([texts[it].mean(axis=0) for it in cores]))
    clusters: Numbers = (texts @ centres.T).argmax(axis=1)
    for cluster, members in enumerate(cores):
        clusters[members] = cluster
    return clusters


def rejoined(clusters: Numbers, texts: Floats, nearest: Numbers, k: int | None) -> Numbers:
    count = clusters.max() + 1
    links, sums = np.zeros((count, count)), np.zeros((count, texts.shape[1]), np.float32)
    np.add.at(links, (clusters[:, None], clusters[nearest]), 1)
    np.add.at(sums, clusters, texts)
    links += links.T
    similarities = unit(sums) @ unit(sums).T  # Decide between clusters that share no link at all.
    while len(links) > (k or 1):
        ends = links.sum(axis=1)
        above_chance = links * ends.sum() / np.outer(ends, ends) + 1e-3 * similarities
        np.fill_diagonal(above_chance, -1)
        kept, joined = sorted(divmod(int(above_chance.argmax()), len(links)))
        if not k and above_chance[kept, joined] < _ABOVE_CHANCE:
            break
        links[kept] += links[joined]
        links[:, kept] += links[:, joined]
        similarities[kept] = similarities[:, kept] = similarities[[kept, joined]].mean(axis=0)
        rest = np.ix_(*2 * [np.arange(len(links)) != joined])
        links, similarities = links[rest], similarities[rest]
        clusters = np.where(clusters == joined, kept, clusters - (clusters > joined))
    return clusters


def _graph(weights: Floats, nearest: Numbers) -> csr_array:
    starts = np.arange(0, nearest.size + 1, nearest.shape[1])
    return csr_array(
        (weights.ravel(), nearest.ravel(), starts), shape=(len(nearest),) * 2, copy=True
    )
