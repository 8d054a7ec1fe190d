"""Run the tests from a fresh clone: `python scripts/test.py [pytest's arguments]`.

The tests fetch WordNet and the servers that they need, and start and stop those on loopback.
`python scripts/test.py --lint` runs ruff, mypy and import-linter instead.
"""

import os
import subprocess
import sys
from pathlib import Path

from environment import ROOT, prepare, run

LINTERS = ("ruff check .", "ruff format --check .", "mypy", "lint-imports")


def lint(programs: Path) -> None:
    """Run every linter, so that one pass shows all that is wrong."""
    failed = []
    for command in LINTERS:
        print(f"$ {command}", flush=True)
        program, *arguments = command.split()
        if subprocess.call([programs / program, *arguments]):
            failed.append(command)
    if failed:
        sys.exit(f"Failed: {'; '.join(failed)}")


if __name__ == "__main__":
    python = prepare("test", ["--all-extras", "--group", "dev"])
    os.chdir(ROOT)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Its pool would spin against the servers.
    if sys.argv[1:] == ["--lint"]:
        lint(python.parent)
    else:
        run(python, "-m", "pytest", *sys.argv[1:])
