"""Carries the ids of groups and clusters from one run to the next."""

from collections import Counter
from collections.abc import Iterable


def inherited_ids(
    memberships: Iterable[tuple[int, int | None]], count: int, unused: int
) -> tuple[list[int], int]:
    """An id for each of `count` new groups, and the first id that is still unused.

    Each membership is an entry's new group and its old id. The largest overlaps choose first, so of
    a group that splits, the larger part keeps the id.
    """
    heirs: dict[int, int] = {}
    taken: set[int] = set()
    for (group, old), _ in Counter(memberships).most_common():
        if old is not None and group not in heirs and old not in taken:
            heirs[group] = old
            taken.add(old)
    for group in range(count):
        if group not in heirs:
            heirs[group], unused = unused, unused + 1
    return [heirs[group] for group in range(count)], unused
