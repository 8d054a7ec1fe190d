"""`askalike backup` and `askalike restore`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from askalike.cli.options import AsJson, Encoder, on_collection
from askalike.cli.output import show, show_json

if TYPE_CHECKING:
    from askalike import Collection
    from indexer.backup import Contents

app = typer.Typer()


@app.command()
@on_collection
def backup(collection: "Collection", file: Path, as_json: AsJson = False) -> None:
    """Write the entries, decisions and models to one file."""
    _show(collection.backup(file), f"Backed up to {file}", as_json)


@app.command()
@on_collection
def restore(
    collection: "Collection",
    file: Path,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="First delete whatever the collection has.")
    ] = False,
    encoder: Encoder = None,
    as_json: AsJson = False,
) -> None:
    """Make the collection from a backup, taken from any kind of store."""
    contents = collection.restore(file, overwrite=overwrite, encoder=encoder)
    _show(contents, f"Restored as {collection.name!r}", as_json)


def _show(contents: "Contents", done: str, as_json: bool) -> None:
    if as_json:
        show_json(contents)
    else:
        show(f"{done}. Entries: {contents.entries:,}; decisions: {contents.decisions:,}.")
