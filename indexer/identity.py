"""Gives rows without an id the ids that they had in their source's last import."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence

from indexer.staging import Staged
from mappings.entries import Imported, digest_of

_ID_CHARACTERS = 16

# Each way of knowing a row again, and whether it needs exactly one row on each side.
_LIKENESSES: Sequence[tuple[Callable[[Imported], Hashable], bool]] = (
    (lambda it: it.content, False),
    (lambda it: (it.question, it.answer), False),
    (lambda it: it.question, True),
    (lambda it: it.answer, True),
)


def recognise(rows: Sequence[Staged], last: Mapping[str, Imported]) -> dict[int, str]:
    """The id of each row that has one or had one, by the row's number."""
    ids = {row.number: row.id for row in rows if row.id is not None}
    for likeness, must_be_alone in _LIKENESSES:
        taken = set(ids.values())
        known, new = defaultdict(list), defaultdict(list)
        for entry_id, imported in last.items():
            if entry_id not in taken:
                known[likeness(imported)].append(entry_id)
        if not known:
            break
        for row in rows:
            if row.number not in ids:
                new[likeness(row.imported)].append(row.number)
        for key in new.keys() & known.keys():
            if key and not (must_be_alone and len(new[key]) + len(known[key]) > 2):
                ids |= zip(new[key], known[key], strict=False)
    return ids


def new_id(source: str | None, row: Staged, attempt: int) -> str:
    """The same for the same row, so that an import that is repeated makes no twins."""
    return digest_of(source, row.imported.content, attempt)[:_ID_CHARACTERS]
