"""`askalike status`, `rebuild`, `synonyms` and `feedback`."""

import re
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from askalike.cli.options import AsJson, Encoder, on_collection
from askalike.cli.output import show, show_json
from mappings.errors import InputError

if TYPE_CHECKING:
    from askalike import Collection

app = typer.Typer()


@app.command()
@on_collection
def status(collection: "Collection", as_json: AsJson = False) -> None:
    """Describe the collection and its store."""
    found = asdict(collection.status())
    if as_json:
        return show_json(found)
    found["last_sync"] = [
        f"{index} (never)" if age is None else f"{index} ({age:,.0f} s ago)"
        for index, age in found["last_sync"].items()
    ]
    for name, value in found.items():
        if value or value == 0:
            text = ", ".join(value) if isinstance(value, list) else value
            show(f"{name.replace('_', ' '):<18}{text}")
    return None


@app.command()
@on_collection
def rebuild(
    collection: "Collection",
    encoder: Encoder = None,
    back: Annotated[
        bool, typer.Option("--back", help="Undo the last rebuild, keeping later writes.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Refit, or move to another encoder, while searches and writes go on."""
    if back and encoder:
        raise InputError("--back returns to the earlier encoder, so it takes no --encoder")
    if back:
        collection.roll_back()
    else:
        collection.rebuild(encoder=encoder)
    now = collection.status()
    if as_json:
        show_json(now)
    else:
        show(f"Generation {now.generation} is in use: {now.entries:,} entries, by {now.encoder}.")


@app.command()
@on_collection
def synonyms(
    collection: "Collection",
    file: Annotated[
        str | None, typer.Argument(help="A group a line, with commas between its names.")
    ] = None,
    clear: Annotated[bool, typer.Option("--clear", help="Remove all synonyms.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show the collection's synonyms, or replace them with a file's."""
    from indexer.readers import ReadOptions, inputs, read_queries

    if file or clear:
        files = inputs([file] if file else [])
        lines = (it.text for each in files for it in read_queries(each, ReadOptions(format="text")))
        cells = (re.split(r"[,，、;；=\t]", line) for line in lines if not line.startswith("#"))
        groups = ([name for cell in each if (name := cell.strip().strip('"'))] for each in cells)
        if not (listed := list(filter(None, groups))) and not clear:
            raise InputError(f"{file} holds no synonyms; --clear removes them all")
        collection.set_synonyms(listed)
    for group in collection.synonyms():
        if as_json:
            show_json({"synonyms": group})
        else:
            show(", ".join(group))


@app.command()
@on_collection
def feedback(
    collection: "Collection",
    query: str,
    entry_id: Annotated[str, typer.Argument(metavar="ID")],
    wrong: Annotated[bool, typer.Option("--wrong", help="The entry does not answer it.")] = False,
) -> None:
    """Record that an entry answers a query, and learn from it."""
    collection.feedback(query, entry_id, right=not wrong)
    collection.maintain()
