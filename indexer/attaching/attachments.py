"""What is copied from an attached index, and how its documents become rows."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import orjson

from indexer.decisions import put_item
from indexer.readers import rows_of
from mappings.decisions import DECISIONS
from mappings.entries import Row, Skipped
from mappings.errors import InputError
from mappings.store import Store

_PREFIX = f"{DECISIONS}attachment/"


@dataclass(frozen=True, slots=True)
class Attachment:
    source: str
    """The name that its entries remember."""
    index: str
    """An index, an alias or a pattern."""
    url: str | None
    """Without credentials. None stands for the cluster that holds the collection."""
    questions: list[str]
    """As the next three, names of fields, with dots between the levels."""
    body: str | None
    answer: str | None
    metadata: list[str]
    query: dict[str, Any]
    synced_at: float | None = field(default=None, compare=False)
    """When the scan of the last complete sync began."""

    def __post_init__(self) -> None:
        # In a URL's path, such a name would address one of the engine's APIs.
        if not self.index.strip(". ") or self.index.startswith("_"):
            raise InputError(f"{self.index!r} cannot name an index")
        if not self.questions or not all(name.strip() for name in self.fields):
            raise InputError("a field's name is blank")

    @property
    def key(self) -> str:
        return _PREFIX + self.source

    @property
    def fields(self) -> list[str]:
        return [*self.questions, *filter(None, [self.body, self.answer]), *self.metadata]

    def values_in(self, document: Mapping[str, Any]) -> dict[str, Any]:
        """By name, those of the fields that a document's `_source` has."""
        found = {name: list(_values_at(document, name)) for name in self.fields}
        return {name: it[0] if len(it) == 1 else it for name, it in found.items() if it}

    def row(self, place: str, document_id: str, values: Mapping[str, Any]) -> Row | Skipped:
        given = {
            "questions": _flat([values.get(name) for name in self.questions]),
            "body": _flat([values.get(self.body or "")]),
            "answer": _flat([values.get(self.answer or "")]),
            "metadata": {name: values[name] for name in self.metadata if name in values},
        }
        (row,) = rows_of([given])
        row = replace(row, place=place)
        return replace(row, id=document_id) if isinstance(row, Row) else row


def read_attachments(store: Store) -> dict[str, Attachment]:
    """By source."""
    attachments = (Attachment(**orjson.loads(item.value)) for item in store.scan_items(_PREFIX))
    return {it.source: it for it in attachments}


def write_attachment(store: Store, attachment: Attachment) -> None:
    put_item(store, attachment.key, orjson.dumps(attachment))


def query_of(given: Mapping[str, Any] | str | None) -> dict[str, Any]:
    """From the engine's query language, as an object or JSON text, or from a query string."""
    if given is None:
        return {"match_all": {}}
    if isinstance(given, str) and not given.lstrip().startswith("{"):
        if not given.strip():
            raise InputError("the query is blank")
        return {"query_string": {"query": given}}
    try:
        query = orjson.loads(given if isinstance(given, str) else orjson.dumps(dict(given)))
    except (TypeError, ValueError) as error:
        raise InputError(f"the query is not JSON: {error}") from None
    query = query["query"] if query.keys() == {"query"} else query
    if not isinstance(query, dict) or len(query) != 1:
        raise InputError('the query must be one clause, such as {"term": {"status": "open"}}')
    return query


def _values_at(value: Any, path: str) -> Iterator[Any]:
    """As the engines see a document: `a.b` is inside `a`, inside each of a list, or one key."""
    if isinstance(value, list):
        for element in value:
            yield from _values_at(element, path)
    elif isinstance(value, Mapping):
        for key, child in value.items():
            if key == path and child is not None:
                yield child
            elif path.startswith(f"{key}."):
                yield from _values_at(child, path[len(key) + 1 :])


def _flat(values: Sequence[Any]) -> list[Any]:
    return [it for value in values for it in (_flat(value) if isinstance(value, list) else [value])]
