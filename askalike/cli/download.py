"""`askalike download`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from askalike.cli.options import AsJson, on_collection
from askalike.cli.output import show, show_json

if TYPE_CHECKING:
    from askalike import Collection

app = typer.Typer()


@app.command()
@on_collection
def download(
    collection: "Collection",
    folder: Annotated[Path | None, typer.Argument(help="[default: this host's cache]")] = None,
    encoder: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="An encoder beside the two defaults. Repeatable."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Gather the encoders and lexicons, for a host that has no internet."""
    downloaded = collection.download(folder, encoders=encoder or ())
    if as_json:
        show_json(downloaded)
    else:
        for name in (*downloaded.encoders, *downloaded.lexicons):
            show(name)
        show(f"Copy {downloaded.folder}, name it in ASKALIKE_CACHE, and set ASKALIKE_OFFLINE=1.")
