"""Results as the rows of a spreadsheet, for `indexer.writers.write_table`."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from indexer.grouping.results import Cluster, DuplicateGroup, DuplicatePair, Gap, Member

Rows = Iterator[Sequence[object]]
Table = tuple[Sequence[str], Rows]
"""A header, and rows."""


def groups_table(groups: Iterable[DuplicateGroup]) -> Table:
    return ("group", "id", "question", "canonical"), (
        (group.group, id, question, group.ids[0])
        for group in groups
        for id, question in zip(group.ids, group.questions, strict=True)
    )


def pairs_table(pairs: Iterable[DuplicatePair]) -> Table:
    return ("a_id", "a", "b_id", "b", "score", "reasons"), (
        (it.a.id, it.a.question, it.b.id, it.b.question, it.score, "; ".join(it.reasons))
        for it in pairs
    )


def clusters_table(
    clusters: Iterable[Cluster], members: Callable[[int], Iterable[Member]]
) -> Table:
    return ("cluster", "terms", "id", "question"), (
        (cluster.cluster, ", ".join(cluster.terms), member.id, member.question)
        for cluster in clusters
        for member in members(cluster.cluster)
    )


def gaps_table(gaps: Iterable[Gap]) -> Table:
    def row(gap: Gap) -> Sequence[object]:
        nearest = (it.id, it.question, it.score) if (it := gap.nearest) else (None, None, None)
        return gap.count, gap.question, "\n".join(gap.examples), *nearest

    header = "count", "question", "examples", "nearest_id", "nearest_question", "nearest_score"
    return header, map(row, gaps)
