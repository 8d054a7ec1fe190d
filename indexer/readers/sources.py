"""Where bytes come from: files, folders, standard input and uploads, gzipped or not."""

import gzip
import io
import logging
import sys
import tempfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from pathlib import Path, PurePath
from typing import IO, Self, cast

from indexer.readers.options import FORMAT_OF_SUFFIX
from mappings import limits
from mappings.errors import InputError, LimitError

logger = logging.getLogger(__name__)

_CHUNK_BYTES = 1 << 16
_GZIP = b"\x1f\x8b"
_ABOUT_THE_FOLDER = {"readme", "license", "licence", "changelog", "makefile", "dockerfile"}


class Input:
    """One file, standard input or an upload. It can be read more than once."""

    def __init__(self, name: str, opener: Callable[[], IO[bytes]]) -> None:
        self.name = name
        """The file's name, or its path inside the folder that was given: the default source."""
        self.companions: tuple[Input, ...] = ()
        """All that was given together: Rasa keeps questions and answers in separate files."""
        self._opener = opener

    @classmethod
    def of_bytes(cls, name: str, data: bytes) -> Self:
        return cls(name, partial(io.BytesIO, data))

    def __repr__(self) -> str:
        return f"Input({self.name!r})"

    @property
    def named_format(self) -> str | None:
        """The format that the name's ending stands for."""
        return _named_format(self.name)

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """The content, decompressed."""
        try:
            with self._opener() as stored:
                gzipped = stored.read(len(_GZIP)) == _GZIP
                stored.seek(0)
                yield cast("IO[bytes]", gzip.GzipFile(fileobj=stored)) if gzipped else stored
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise InputError(f"{self.name} is a damaged or incomplete gzip file") from error
        except OSError as error:
            raise InputError(f"{self.name} cannot be read: {error.strerror or error}") from error

    def chunks(self) -> Iterator[bytes]:
        with self.open() as stream:
            yield from iter(partial(stream.read, _CHUNK_BYTES), b"")

    def head(self, size: int) -> bytes:
        with self.open() as stream:
            return stream.read(size)

    def check_size(self, limit: int) -> None:
        limits.check_limit(self.name, self._size, limit, "bytes")

    def check_expansion(self, expanded: int, limit: int) -> None:
        """Refuse an archive that unpacks past the limit, or far more than text ever does."""
        by_ratio = max(limits.EXPANSION_FREE_BYTES, limits.EXPANSION_RATIO * self._stored_size)
        if expanded > (allowed := min(limit, by_ratio)):
            raise LimitError(f"{self.name} expands past the limit of {allowed:,} bytes")

    @cached_property
    def _stored_size(self) -> int:
        with self._opener() as stored:
            return stored.seek(0, io.SEEK_END)

    @cached_property
    def _size(self) -> int:
        with self.open() as stream:
            if not isinstance(stream, gzip.GzipFile):
                return self._stored_size
        size = 0
        for chunk in self.chunks():
            size += len(chunk)
            self.check_expansion(size, limits.FILE_BYTES)
        return size


def inputs(paths: Iterable[str | Path]) -> list[Input]:
    """An input for each file, each readable file under a folder, and `-` (standard input)."""
    found = [input for path in paths for input in _inputs_at(path)]
    companions = tuple(found)
    for input in found:
        input.companions = companions
    return found


def _inputs_at(given: str | Path) -> list[Input]:
    if str(given) == "-":
        return [_spooled("stdin", sys.stdin.buffer)]
    path = Path(given)
    try:
        if given and path.is_dir():
            return _inputs_under(path)
        if path.is_file():
            return [_file(path.name, path)]
        with path.open("rb") as pipe:
            return [_spooled(path.name, pipe)]
    except OSError as error:
        raise InputError(f"{given}: {error.strerror or error}") from error


def _inputs_under(folder: Path) -> list[Input]:
    found, passed_over = [], []
    for path in sorted(folder.rglob("*")):
        inner = path.relative_to(folder)
        # "~$" starts the lock file of a workbook that is open in Excel.
        if any(part.startswith((".", "~$")) for part in inner.parts) or not path.is_file():
            continue
        readable = _named_format(path.name) or not path.suffix
        if readable and path.stem.lower() not in _ABOUT_THE_FOLDER:
            found.append(_file(inner.as_posix(), path))
        else:
            passed_over.append(inner.as_posix())
    if not found:
        raise InputError(f"{folder} holds no file that ends in {', '.join(FORMAT_OF_SUFFIX)}")
    if passed_over:
        shown = ", ".join(passed_over[:5])
        logger.warning("%s: passed over %d other file(s): %s", folder, len(passed_over), shown)
    return found


def _file(name: str, path: Path) -> Input:
    # A name that is not valid in the locale's encoding holds surrogates, which no store takes.
    storable = name.encode(errors="surrogateescape").decode(errors="backslashreplace")
    return Input(storable, lambda: path.open("rb"))


def _spooled(name: str, pipe: IO[bytes]) -> Input:
    """A pipe can be read only once, so it is copied to a file that lives as long as the input."""
    folder = tempfile.TemporaryDirectory(prefix="askalike-")
    with Path(folder.name, "input").open("wb") as copy:
        while chunk := pipe.read(_CHUNK_BYTES):
            copy.write(chunk)
            if copy.tell() > limits.FILE_BYTES:
                raise LimitError(f"{name} is past the limit of {limits.FILE_BYTES:,} bytes")
    return Input(name, lambda: Path(folder.name, "input").open("rb"))


def _named_format(name: str) -> str | None:
    return FORMAT_OF_SUFFIX.get(PurePath(name.lower().removesuffix(".gz")).suffix)
