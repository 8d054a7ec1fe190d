"""The backup file: a ZIP archive of a collection's originals and models.

Searchable documents are left out. They are derived, and their layout depends on the store.
"""

import secrets
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

import orjson

from indexer.catalog import Catalog
from indexer.whole_files import whole_file
from mappings import limits
from mappings.decisions import DECISIONS
from mappings.entries import Record, digest_of_bytes
from mappings.errors import FormatError, InputError, NotFoundError
from mappings.manifest import Manifest
from mappings.progress import Progress

FORMAT = 1

_CONTENTS, _MANIFEST, _BLOBS = "askalike-backup.json", "manifest.json", "blobs/"
_DECISIONS, _RECORDS = "decisions.jsonl", "records.jsonl"
_LARGEST_PIECE = 4 * limits.LINE_CHARACTERS  # In bytes: a line, a model or an unpacked lexicon.
_DAMAGED = (BadZipFile, zlib.error, EOFError, RuntimeError)
_MISSHAPEN = (AttributeError, KeyError, TypeError, ValueError)


@dataclass(frozen=True, slots=True)
class Contents:
    """What a backup holds."""

    collection: str
    entries: int
    phrasings: int
    decisions: int
    id: str
    format: int = FORMAT


def write_backup(catalog: Catalog, path: Path, progress: Progress) -> Contents:
    """Has every write that was acknowledged before it began, and each entry whole."""
    store, (manifest, blobs) = catalog.store, _models(catalog)
    if path.exists() and not _may_replace(path):
        raise InputError(f"{path} exists and is not a backup; name another file")
    entries = phrasings = decisions = 0
    progress.begin("Backing up", store.count().entries)
    with whole_file(path) as stream, ZipFile(stream, "w", ZIP_DEFLATED) as archive:
        archive.writestr(_MANIFEST, manifest.to_json())
        for key, data in blobs.items():
            archive.writestr(_BLOBS + key, data)
        with archive.open(_DECISIONS, "w", force_zip64=True) as lines:
            for item in store.scan_items(DECISIONS):
                lines.write(orjson.dumps({"key": item.key, "value": item.value.decode()}) + b"\n")
                decisions += 1
        with archive.open(_RECORDS, "w", force_zip64=True) as lines:
            for record in store.scan_records():
                lines.write(record.to_json() + b"\n")
                if record.entry:
                    entries, phrasings = entries + 1, phrasings + len(record.entry.questions)
                    progress.advance(1)
        catalog.read()  # A collection that was deleted meanwhile would have ended the scan early.
        contents = Contents(catalog.name, entries, phrasings, decisions, secrets.token_hex(8))
        archive.writestr(_CONTENTS, orjson.dumps(contents))
    return contents


class Backup:
    """An open backup file. Call `check` before relying on it."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with self._translated():
            self._archive = ZipFile(path)
            stored = orjson.loads(self._member(_CONTENTS))
            if stored["format"] > FORMAT:
                raise FormatError(
                    f"{path} is a backup of format {stored['format']}, and this askalike reads "
                    f"up to format {FORMAT}; upgrade askalike"
                )
            self.contents = Contents(**stored)
            self.manifest = Manifest.from_json(self._member(_MANIFEST))

    def check(self, progress: Progress) -> None:
        """Read every byte, so that a damaged file is refused before anything is written."""
        progress.begin("Checking the backup", self.contents.entries)
        with self._translated():
            lexicons = self.manifest.active.recipe.lexicons.values()
            for key, data in self.blobs():
                # A key names a folder of the host's cache too, which other collections trust.
                if key in lexicons:
                    data = zlib.decompressobj().decompress(data, _LARGEST_PIECE)
                if digest_of_bytes(data) != key:
                    raise ValueError("a model is not the one that it names")
            entries, decisions, last = 0, sum(1 for _ in self.decisions()), ""
            for record in self.records():
                if record.id <= last or (record.entry and record.entry.id != record.id):
                    raise ValueError("its records are out of order")
                last = record.id
                if record.entry:
                    entries += 1
                    progress.advance(1)
            if (entries, decisions) != (self.contents.entries, self.contents.decisions):
                raise ValueError("entries or decisions are missing")

    def blobs(self) -> Iterator[tuple[str, bytes]]:
        return ((key, self._member(_BLOBS + key)) for key in sorted(self.manifest.blobs))

    def decisions(self) -> Iterator[tuple[str, bytes]]:
        for stored in map(orjson.loads, self._lines(_DECISIONS)):
            if not stored["key"].startswith(DECISIONS):
                raise ValueError(f"{stored['key']!r} is no decision")
            yield stored["key"], stored["value"].encode()

    def records(self) -> Iterator[Record]:
        return map(Record.from_json, self._lines(_RECORDS))

    def close(self) -> None:
        self._archive.close()

    def _member(self, name: str) -> bytes:
        size = self._archive.getinfo(name).file_size
        limits.check_limit(f"{name} in {self._path}", size, _LARGEST_PIECE, "bytes")
        return self._archive.read(name)

    def _lines(self, name: str) -> Iterator[bytes]:
        with self._archive.open(name) as lines:
            yield from iter(partial(lines.readline, _LARGEST_PIECE), b"")

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(f"cannot read {self._path}: {error.strerror or error}") from error
        except (*_DAMAGED, *_MISSHAPEN) as error:
            raise InputError(
                f"{self._path} is cut short, damaged or not a backup ({error}); "
                "nothing was restored"
            ) from error


def _models(catalog: Catalog) -> tuple[Manifest, dict[str, bytes]]:
    """The manifest without what describes one store's documents, and all that it names."""
    while True:
        published = catalog.read()
        whole = published.manifest
        manifest = Manifest(
            whole.active,
            models=whole.models,
            ranker_fitted_at=whole.ranker_fitted_at,
            ranker_basis=whole.ranker_basis,
            has_answers=whole.has_answers,
        )
        try:
            return manifest, {key: catalog.read_blob(key) for key in manifest.blobs}
        except NotFoundError:
            if catalog.read().version == published.version:
                raise


def _may_replace(path: Path) -> bool:
    """An earlier backup, or an empty file such as `mktemp` makes."""
    if not path.is_file():
        return False
    try:
        with ZipFile(path) as archive:
            return _CONTENTS in archive.namelist()
    except BadZipFile:
        return not path.stat().st_size
