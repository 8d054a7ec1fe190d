"""What each kind of job does. Each is safe to repeat, and returns its result as a JSON object."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from typing import Any

import orjson

from askalike.collection import Collection
from askalike.jobs.journal import Order
from indexer.importing import IndexReport
from indexer.readers import Input, ReadOptions

Result = Mapping[str, Any]

WRITING = ("add", "index")
"""The kinds that bring entries of their own, and make the collection if they must."""

_LISTED_PROBLEMS = 1_000
_LISTED_MATCHES = 10_000


def summary_of(report: IndexReport) -> Result:
    """The counts of `askalike index --json`, with the reasons for the skipped rows."""
    return {**report.counts, "problems": list(report.skipped[:_LISTED_PROBLEMS])}


def _add(collection: Collection, order: Order, data: bytes) -> Result:
    return summary_of(collection.add(orjson.loads(data), as_of=order.accepted))


def _index(collection: Collection, order: Order, data: bytes) -> Result:
    arguments = dict(order.arguments)
    file = Input.of_bytes(arguments.pop("filename"), data)
    options = ReadOptions(**arguments.pop("options"))
    return summary_of(collection.index(file, options=options, as_of=order.accepted, **arguments))


def _maintain(collection: Collection, order: Order, data: bytes) -> Result:
    collection.maintain()
    return {}


def _sync(collection: Collection, order: Order, data: bytes) -> Result:
    return summary_of(collection.sync())


def _rebuild(collection: Collection, order: Order, data: bytes) -> Result:
    collection.rebuild(**order.arguments)
    return {}


def _rollback(collection: Collection, order: Order, data: bytes) -> Result:
    # A second call would undo the first, so it is made only from the generation that was meant.
    if collection.status().generation == order.arguments["generation"]:
        collection.roll_back()
    return {}


def _synonyms(collection: Collection, order: Order, data: bytes) -> Result:
    collection.set_synonyms(order.arguments["groups"])
    return {}


def _duplicates(collection: Collection, order: Order, data: bytes) -> Result:
    groups = collection.duplicates(**order.arguments)
    return {"groups": len(groups), "entries": sum(len(it.ids) for it in groups)}


def _match(collection: Collection, order: Order, data: bytes) -> Result:
    with Collection(order.arguments["against"], settings=collection.settings) as other:
        pairs = collection.duplicates_in(other, threshold=order.arguments["threshold"])
    listed = [{"a": it.a.id, "b": it.b.id, "score": it.score} for it in pairs[:_LISTED_MATCHES]]
    return {"matched": len(pairs), "matches": listed}


def _cluster(collection: Collection, order: Order, data: bytes) -> Result:
    clusters = collection.cluster(**order.arguments)
    return {"clusters": len(clusters), "entries": sum(it.size for it in clusters)}


def _gaps(collection: Collection, order: Order, data: bytes) -> Result:
    arguments = dict(order.arguments)
    with ExitStack() as stack:
        if name := arguments.get("forum"):
            arguments["forum"] = stack.enter_context(Collection(name, settings=collection.settings))
        return {"gaps": len(collection.gaps(orjson.loads(data or b"null"), **arguments))}


KINDS: Mapping[str, Callable[[Collection, Order, bytes], Result]] = {
    "add": _add,
    "index": _index,
    "maintain": _maintain,
    "sync": _sync,
    "rebuild": _rebuild,
    "rollback": _rollback,
    "synonyms": _synonyms,
    "duplicates": _duplicates,
    "match": _match,
    "cluster": _cluster,
    "gaps": _gaps,
}
"""By a name of lower-case letters."""
