"""Which encoder exactly, and where its files come from."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from ingest_plugins.resources import Resources
from mappings.entries import digest_of
from mappings.errors import NotReadyError

_FOLDER_REVISION = "files-"
# A large ONNX model keeps its weights beside the graph, in model.onnx_data or model.onnx.data.
_MODEL_SUFFIXES = (".json", ".safetensors", ".onnx", ".onnx_data", ".data")


@dataclass(frozen=True, slots=True)
class Pin:
    name: str
    """A model on the Hugging Face hub, or a folder."""
    revision: str
    """The hub's commit, or a digest of the folder's files."""


ENGLISH = Pin("sentence-transformers/all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41")
MULTILINGUAL = Pin(
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
)
_DEFAULTS = {pin.name: pin for pin in (ENGLISH, MULTILINGUAL)} | {
    "english": ENGLISH,
    "multilingual": MULTILINGUAL,
}


def pin_of(name: str, resources: Resources) -> Pin:
    """Pin a name as a user gives it. A model of the hub stays at the revision first seen."""
    if name in _DEFAULTS:
        return _DEFAULTS[name]
    if (folder := Path(name).expanduser()).is_dir():
        return Pin(str(folder.resolve()), _revision_of_folder(folder))

    def remember(into: Path) -> None:
        snapshot = _download(name, "main", ["config.json"], resources)
        (into / "revision").write_text(snapshot.name)

    remembered = resources.compiled(f"pin-{digest_of(name)}", remember)
    return Pin(name, (remembered / "revision").read_text())


def fetch(pin: Pin, patterns: list[str], resources: Resources) -> Path:
    """A folder that holds whichever of the pinned model's files match the patterns."""
    if not pin.revision.startswith(_FOLDER_REVISION):
        return _download(pin.name, pin.revision, patterns, resources)
    folder = Path(pin.name)
    if not folder.is_dir() or _revision_of_folder(folder) != pin.revision:
        raise NotReadyError(
            f"the encoder in {folder} is missing or has changed; put it back, "
            "or move to another with `askalike rebuild --encoder NAME`"
        )
    return folder


def _download(name: str, revision: str, patterns: list[str], resources: Resources) -> Path:
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils.tqdm import disable_progress_bars

    disable_progress_bars()
    try:
        return Path(
            snapshot_download(
                name, revision=revision, allow_patterns=patterns, local_files_only=resources.offline
            )
        )
    except Exception as error:  # The hub's client lets its HTTP library's errors through.
        raise NotReadyError(
            f"the encoder {name} is not on this host and cannot be downloaded "
            f"({'offline' if resources.offline else type(error).__name__}); "
            "check its name, or see `askalike download`"
        ) from error


def _revision_of_folder(folder: Path) -> str:
    digests = []
    for path in sorted(path for path in folder.rglob("*") if path.suffix in _MODEL_SUFFIXES):
        with path.open("rb") as file:
            digests.append(hashlib.file_digest(file, "sha256").hexdigest())
    return _FOLDER_REVISION + digest_of(digests)
