"""`askalike mappings`."""

import sys
from typing import TYPE_CHECKING, Annotated

import orjson
import typer

from askalike.cli.options import AsJson, on_collection
from askalike.cli.output import show_json

if TYPE_CHECKING:
    from askalike import Collection

app = typer.Typer()


@app.command()
@on_collection
def mappings(
    collection: "Collection",
    engine: Annotated[
        str | None,
        typer.Option(
            metavar="KIND",
            help="opensearch, opensearch-knn, opensearch2, opensearch2-knn, elasticsearch8 or "
            "elasticsearch9.  [default: the store's, or opensearch]",
        ),
    ] = None,
    records: Annotated[
        bool, typer.Option("--records", help="The index of originals, not the searchable one.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Print the settings and mappings of the index that askalike makes on an engine."""
    body = collection.mappings(engine, records=records)
    if as_json:
        show_json(body)
    else:
        layout = orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE
        sys.stdout.buffer.write(orjson.dumps(body, option=layout))
