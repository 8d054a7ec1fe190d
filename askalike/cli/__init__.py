"""The command line. Commands import what they need when they run, so that each starts quickly."""

import gc
import os
import sys
from importlib.util import find_spec, module_from_spec
from typing import Annotated

import typer

from askalike.cli import (
    attach,
    backup,
    cluster,
    compare,
    demo,
    download,
    duplicates,
    entries,
    evaluate,
    gaps,
    index,
    mappings,
    pipeline,
    search,
    serve,
    train,
    upkeep,
    worker,
)
from askalike.cli.options import CollectionName, StoreLocation
from askalike.cli.output import printable
from mappings.errors import AskalikeError

app = typer.Typer(
    help="Semantic FAQ search and duplicate-question detection, in English and Chinese.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for module in (
    demo,
    index,
    search,
    compare,
    duplicates,
    cluster,
    gaps,
    train,
    evaluate,
    entries,
    serve,
    worker,
    pipeline,
    attach,
    upkeep,
    backup,
    mappings,
    download,
):
    app.add_typer(module.app)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(version("askalike"))
        raise typer.Exit


@app.callback()
def _before_any_command(
    store: StoreLocation = None,
    collection: CollectionName = None,
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Print it and stop."),
    ] = False,
) -> None:
    for name, value in {"ASKALIKE_STORE": store, "ASKALIKE_COLLECTION": collection}.items():
        if value:
            os.environ[name] = value


def _leave_unrun(package: str) -> None:
    """Let a package's modules be imported without running its `__init__`.

    datasketch's imports SciPy and Redis for indexes that are not used here, which would be 40% of
    the time of a search. Only a process of our own may do this; the library does not.
    """
    if package not in sys.modules and (spec := find_spec(package)):
        sys.modules[package] = module_from_spec(spec)


def main() -> None:
    # The matrices here are small: a thread pool would only spin against the engine and the encoder.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(50_000, 20, 100)  # Bulk work makes millions of objects, and few cycles.
    _leave_unrun("datasketch")
    arguments = None if sys.argv[1:] else ["--help"]
    try:
        sys.exit(app(arguments, prog_name="askalike", standalone_mode=False) or 0)
    except typer.Abort:
        sys.exit(1)
    except typer.TyperException as error:
        _fail(error.format_message(), error.exit_code)
    except (AskalikeError, OSError) as error:
        _fail(str(error), 1)


def _fail(message: str, code: int) -> None:
    print(f"askalike: {printable(message)}", file=sys.stderr)
    sys.exit(code)
