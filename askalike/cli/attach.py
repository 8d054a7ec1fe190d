"""`askalike attach` and `askalike detach`."""

from typing import TYPE_CHECKING, Annotated

import typer

from askalike.cli.index import show_report
from askalike.cli.options import AsJson, Encoder, on_collection
from askalike.cli.output import show
from mappings.errors import InputError

if TYPE_CHECKING:
    from askalike import Collection

app = typer.Typer()


@app.command()
@on_collection
def attach(
    collection: "Collection",
    index: Annotated[
        str | None,
        typer.Argument(
            metavar="[INDEX]", help="An index, alias or pattern.  [default: all attached]"
        ),
    ] = None,
    field: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Holds the question, such as post.title. Repeatable."),
    ] = None,
    body: Annotated[str | None, typer.Option(metavar="NAME", help="Holds a post's text.")] = None,
    answer: Annotated[str | None, typer.Option(metavar="NAME", help="Holds the answer.")] = None,
    metadata: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A field to keep for filters and hits. Repeatable."),
    ] = None,
    query: Annotated[
        str | None,
        typer.Option(metavar="JSON|TEXT", help="Copy only what matches, such as status:open."),
    ] = None,
    url: Annotated[
        str | None,
        typer.Option("--from", metavar="URL", help="The index's cluster.  [default: the store]"),
    ] = None,
    source: Annotated[
        str | None, typer.Option(metavar="NAME", help="Its entries' source.  [default: INDEX]")
    ] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Go on however many documents are skipped or gone.")
    ] = False,
    overwrite: Annotated[
        bool,
        typer.Option("--overwrite", help="Replace entries edited elsewhere, or of another source."),
    ] = False,
    encoder: Encoder = None,
    as_json: AsJson = False,
) -> None:
    """Make an existing index searchable by meaning. Without --field, take in its changes."""
    if encoder:
        collection.settings = collection.settings.model_copy(update={"encoder": encoder})
    if index and field:
        report = collection.attach(
            index,
            field=field,
            body=body,
            answer=answer,
            metadata=metadata or (),
            query=query,
            url=url,
            source=source,
            force=force,
            overwrite=overwrite,
        )
    elif any([field, body, answer, metadata, query, url, source]):
        raise InputError("an attachment is defined whole: give INDEX and --field too")
    elif index or collection.attachments():
        report = collection.sync(index, force=force, overwrite=overwrite)
    else:
        raise InputError(f"nothing is attached to {collection.name!r}; give INDEX and --field")
    show_report(report, as_json=as_json, if_vanished="Gone or unusable in the index")


@app.command()
@on_collection
def detach(collection: "Collection", index: str) -> None:
    """Stop taking in an index's changes. Its entries stay."""
    collection.detach(index)
    show(f"Detached. `askalike delete --source {index}` deletes its entries.")
