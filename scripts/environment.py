"""Virtual environments for the demo and the tests, made with nothing but Python."""

import json
import os
import re
import subprocess
import sys
import venv
from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "askalike-environments"
PROJECT, LOCK = ROOT / "pyproject.toml", ROOT / "requirements.lock"
LOCK_COMMAND = (
    "uv pip compile pyproject.toml --universal --python-version 3.11 --all-extras --group dev "
    "-o requirements.lock"
)

_UV = "uv==0.14.0"
_PROGRAMS = "Scripts" if os.name == "nt" else "bin"


def prepare(name: str, selection: Sequence[str] = ()) -> Path:
    """This checkout, installed with the locked versions. Returns the environment's Python.

    `selection` holds uv's options for extras and groups.
    """
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(f"askalike needs Python 3.11 or later, and this is {sys.version.split()[0]}")
    folder = CACHE / f"{name}-{_digest(ROOT, sys.base_prefix, sys.version)}"
    python, stamp = folder / _PROGRAMS / "python", folder / "installed"
    wanted = _digest(PROJECT.read_bytes(), LOCK.read_bytes(), *selection)
    if not stamp.exists() or stamp.read_text() != wanted:
        print(f"Installing askalike and what it needs in {folder}", file=sys.stderr)
        stamp.unlink(missing_ok=True)
        venv.create(folder, symlinks=os.name != "nt")
        _install(python, selection)
        stamp.write_text(wanted)
    return python


def run(python: Path, *arguments: str) -> None:
    """Become that Python, as if its environment were active, so that signals reach it."""
    os.environ["PATH"] = os.pathsep.join([str(python.parent), os.environ.get("PATH", os.defpath)])
    if os.name == "nt":  # There, exec hands the terminal back before the program ends.
        sys.exit(subprocess.call([python, *arguments]))
    os.execv(python, [str(python), *arguments])


def _install(python: Path, selection: Sequence[str]) -> None:
    uv_pip = [str(_uv()), "pip", "--directory", str(ROOT)]
    target = ["--quiet", "--python", str(python)]
    wanted = ["--editable", ".", "--requirements", PROJECT.name, *selection]
    remedy = f"If {LOCK.name} is out of step with {PROJECT.name}, run: {LOCK_COMMAND}"
    if subprocess.call([*uv_pip, "install", *target, "--exact", "-c", LOCK.name, *wanted]):
        sys.exit(f"The installation failed. {remedy}")
    listing = subprocess.check_output(
        [*uv_pip, "list", "--python", str(python), "--exclude-editable", "--format=json"],
        stderr=subprocess.DEVNULL,
    )
    locked = re.findall(r"^([\w.-]+)==", LOCK.read_text("utf-8"), re.MULTILINE)
    if unlocked := sorted({package["name"] for package in json.loads(listing)} - set(locked)):
        sys.exit(f"{LOCK.name} lacks {', '.join(unlocked)}. Run: {LOCK_COMMAND}")


def _uv() -> Path:
    """uv installs many times faster than pip, and environments share its files."""
    folder = CACHE / _UV.replace("==", "-")
    programs = folder / _PROGRAMS
    if not any(programs.glob("uv*")):
        venv.create(folder, clear=True, with_pip=True, symlinks=os.name != "nt")
        if subprocess.call([programs / "python", "-m", "pip", "install", "--quiet", _UV]):
            sys.exit(f"pip could not install {_UV}")
    return programs / "uv"


def _digest(*parts: object) -> str:
    return sha256(repr(parts).encode()).hexdigest()[:12]
