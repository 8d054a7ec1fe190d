"""What a host keeps outside any store: compiled encoders and lexicons."""

import shutil
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from mappings.errors import NotReadyError


@dataclass(frozen=True, slots=True)
class Resources:
    """Each field is the setting of the same name."""

    cache: Path
    offline: bool = False
    hownet: Path | None = None

    def compiled(self, name: str, compile_into: Callable[[Path], None]) -> Path:
        """A folder of the cache, filled on first use. It appears whole or not at all."""
        folder = self.cache / name
        if folder.exists():
            return folder

        from filelock import FileLock

        try:
            self.cache.mkdir(parents=True, exist_ok=True)
            with FileLock(self.cache / f"{name}.lock"):
                if not folder.exists():
                    _fill(folder, compile_into)
        except OSError as error:
            raise NotReadyError(
                f"cannot prepare {folder}: {error.strerror or error}; "
                "ASKALIKE_CACHE names another folder"
            ) from error
        return folder


def _fill(folder: Path, compile_into: Callable[[Path], None]) -> None:
    draft = Path(tempfile.mkdtemp(dir=folder.parent, prefix="draft-"))
    try:
        compile_into(draft)
        draft.chmod(0o755)  # An image is built by one user and run by another.
        draft.rename(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
