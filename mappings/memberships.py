"""An entry's cluster, as facets that let a whole run appear at one moment.

Runs are numbered, and the manifest names the one that is published. A run gives an entry that moves
two facets, "leaves A at run 5" and "joins B at run 5", and leaves the other entries alone. Until
the manifest says 5, filters go on finding the entry in A.

The facets of one cluster sort as: leaves at 1, 2, ..., joins at 0, 1, ... So its members at run r,
who leave after r or joined by r, are one range. A facet of metadata starts with a digit, so none
can clash.
"""

from mappings.errors import InputError
from mappings.fields import Terms
from mappings.filters import Between, Clause, Either, Filter, clauses_of

CLUSTER_KEY = "_cluster"
"""The key of a filter that names clusters."""

_PREFIX = "cluster/"
_LEAVES, _JOINS = "a", "b"


def member_facets(cluster: int | None) -> Terms:
    """For an entry that is in this cluster whichever run is published."""
    return () if cluster is None else (_facet(cluster, _JOINS, 0),)


def moving_facets(old: int | None, new: int | None, run: int) -> Terms:
    if old == new:
        return member_facets(new)
    steps = (old, _LEAVES), (new, _JOINS)
    return tuple(_facet(cluster, step, run) for cluster, step in steps if cluster is not None)


def cluster_facets(facets: Terms) -> Terms:
    return tuple(facet for facet in facets if facet.startswith(_PREFIX))


def with_cluster_facets(facets: Terms, own: Terms) -> Terms:
    return (*(facet for facet in facets if not facet.startswith(_PREFIX)), *own)


def cluster_at(facets: Terms, run: int) -> int | None:
    for facet in facets:
        if facet.startswith(_PREFIX):
            _, cluster, step, when = facet.split("/")
            if (int(when) > run) == (step == _LEAVES):
                return int(cluster)
    return None


def clauses_at(filter: Filter | None, run: int) -> tuple[Clause, ...]:
    """`clauses_of`, for a filter that may also name clusters."""
    clauses = clauses_of(filter)
    return tuple(
        _members(wanted, run) if key == CLUSTER_KEY else clause
        for (key, wanted), clause in zip((filter or {}).items(), clauses, strict=True)
    )


def _members(wanted: object, run: int) -> Either:
    ids = [str(it) for it in (wanted if isinstance(wanted, list | tuple | set) else [wanted])]
    if not all(it.isascii() and it.isdigit() and len(it) < 10 for it in ids):
        raise InputError(f"the filter on {CLUSTER_KEY!r} takes cluster ids, but got {wanted!r}")
    return Either(
        tuple(
            Between(_facet(int(it), _LEAVES, run + 1), _facet(int(it), _JOINS, run)) for it in ids
        )
    )


def _facet(cluster: int, step: str, run: int) -> str:
    return f"{_PREFIX}{cluster}/{step}/{run:09}"
