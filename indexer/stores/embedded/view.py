"""A generation as it stood at one moment, in memory and ready to search.

A view is a snapshot mapped from disk, then segments read from SQLite for the documents written
since. All of it is derived: a snapshot that is missing is read from SQLite too.
"""

import os
import shutil
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import numpy as np

from indexer.stores.embedded.columns import (
    Column,
    Mask,
    Scored,
    best_postings,
    best_rows,
    build_column,
    nearest_vectors,
)
from indexer.stores.embedded.documents import Documents
from indexer.whole_files import whole_file
from mappings.fields import Kind
from mappings.filters import Clause
from mappings.store import Probe

_CACHED_FILTERS = 32
_MERGE_RATIO = 4  # Keeps segments few, and reads each document again only a few times.


@dataclass(frozen=True, slots=True, eq=False)
class Segment:
    """The documents numbered above `after`, up to and including `through`."""

    after: int
    through: int
    columns: Mapping[int, Column]
    """By the field's place in the generation."""

    @classmethod
    def read(cls, documents: Documents, after: int, through: int) -> Self:
        columns = {
            place: build_column(it, documents.raw(it, after, through))
            for place, it in enumerate(documents.fields)
            if it.kind is not Kind.BYTES
        }
        return cls(after, through, columns)

    @classmethod
    def of_snapshot(cls, documents: Documents, folder: Path) -> Self:
        through = documents.snapshot_document
        columns: dict[int, dict[str, np.ndarray]] = {}
        path = snapshot_path(folder, documents.token, through, documents.snapshot_deletion)
        try:
            for name in (path / "contents").read_text().split():
                place, part, _ = name.split(".")
                mapped = np.load(path / name, mmap_mode="r")
                columns.setdefault(int(place), {})[part] = np.asarray(mapped)
        except (OSError, ValueError, EOFError):
            return cls.read(documents, 0, through)
        return cls(0, through, columns)

    def save(self, path: Path) -> None:
        draft = Path(tempfile.mkdtemp(dir=path.parent, prefix=f"{path.name}-draft"))
        try:
            for place, column in self.columns.items():
                for part, values in column.items():
                    with (draft / f"{place}.{part}.npy").open("wb") as file:
                        np.save(file, values)
                        file.flush()
                        os.fsync(file.fileno())
            names = [file.name for file in draft.iterdir()]
            with whole_file(draft / "contents") as contents:  # A power cut must not leave it empty.
                contents.write("\n".join(names).encode())
            draft.chmod(path.parent.stat().st_mode)
            shutil.rmtree(path, ignore_errors=True)
            draft.rename(path)
        finally:
            shutil.rmtree(draft, ignore_errors=True)


@dataclass(frozen=True, slots=True, eq=False)
class View:
    snapshot: tuple[str, int, int]
    last_document: int
    last_deletion: int
    segments: Sequence[Segment]
    deleted: np.ndarray
    """The groups deleted since the snapshot."""
    _masks: dict[tuple[Clause, ...], Mask] = field(default_factory=dict)

    @classmethod
    def of(cls, documents: Documents, folder: Path, older: Self | None) -> Self:
        """Bring an older view up to date, reading as little as possible."""
        snapshot = documents.token, documents.snapshot_document, documents.snapshot_deletion
        last = documents.last_document, documents.last_deletion
        if older and older.snapshot == snapshot:
            if older.last_document >= last[0] and older.last_deletion >= last[1]:
                return older
            segments = list(older.segments)
        else:
            segments = [Segment.of_snapshot(documents, folder)]
        after = segments[-1].through
        if after < last[0]:
            while len(segments) > 1 and after - segments[-1].after < _MERGE_RATIO * (
                last[0] - after
            ):
                after = segments.pop().after
            segments.append(Segment.read(documents, after, last[0]))
        return cls(snapshot, *last, segments, documents.deleted_after(snapshot[2]))

    def groups(
        self, documents: Documents, probe: Probe | None, clauses: Sequence[Clause], limit: int
    ) -> list[int]:
        allowed = self._allowed(documents, tuple(clauses))
        if probe is None:
            if not clauses or allowed is None:
                return documents.first_groups(limit)
            return [int(group) for group in np.flatnonzero(allowed)[:limit]]

        place = [it.name for it in documents.fields].index(probe.field.name)
        columns = [segment.columns[place] for segment in self.segments]
        query = probe.value
        if isinstance(query, np.ndarray):
            return _distinct(
                lambda wanted: [nearest_vectors(it, query, allowed, wanted) for it in columns],
                limit,
            )
        scored = best_postings(columns, query, probe.field.kind)
        if allowed is not None:
            scored = [
                (groups[allowed[groups]], scores[allowed[groups]]) for groups, scores in scored
            ]
        return _distinct(lambda _: scored, limit)

    def _allowed(self, documents: Documents, clauses: tuple[Clause, ...]) -> Mask | None:
        """By group. None if every group is."""
        if not clauses and not len(self.deleted):
            return None
        if (allowed := self._masks.get(clauses)) is None:
            allowed = np.ones(self.last_document + 1, bool)
            allowed[self.deleted] = False
            for clause in clauses:
                satisfies = np.zeros_like(allowed)
                satisfies[documents.satisfying(clause)] = True
                allowed &= satisfies
            if len(self._masks) >= _CACHED_FILTERS:
                self._masks.clear()
            # Another thread may have brought the view past this one's transaction.
            if documents.last_document == self.last_document:
                self._masks[clauses] = allowed
        return allowed


def snapshot_path(folder: Path, token: str, last_document: int, last_deletion: int) -> Path:
    return folder / f"arrays-{token}-{last_document}-{last_deletion}"


def _distinct(score: Callable[[int], list[Scored]], limit: int) -> list[int]:
    """The best groups. Looks further down for as long as a few groups hold the top places."""
    wanted, scores = 4 * limit, np.empty(0)
    while True:
        if len(scores) < wanted:
            parts = [part for part in score(wanted) if len(part[0])]
            if not parts:
                return []
            groups, scores = (
                parts[0] if len(parts) == 1 else map(np.concatenate, zip(*parts, strict=True))
            )
        best = list(dict.fromkeys(groups[best_rows(scores, wanted)].tolist()))
        if len(best) >= limit or len(scores) < wanted:
            return best[:limit]
        wanted *= 8
