"""`askalike export` and `askalike delete`."""

import sys
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, BinaryIO

import typer

from askalike.cli.options import AsJson, on_collection
from askalike.cli.output import show, show_json, tell
from indexer.whole_files import whole_file
from mappings.errors import InputError, NotFoundError

if TYPE_CHECKING:
    from askalike import Collection, Entry

app = typer.Typer()

Output = Annotated[
    Path | None, typer.Option("--output", "-o", metavar="FILE", help="[default: standard output]")
]
ExportFormat = Annotated[
    str | None,
    typer.Option(
        "--format",
        metavar="NAME",
        help="jsonl, csv or xlsx.  [default: by the file's name, or jsonl]",
    ),
]


@app.command()
@on_collection
def export(
    collection: "Collection",
    output: Output = None,
    format: ExportFormat = None,
    source: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only this source's entries.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Write the entries to a file that `index` reads back unchanged."""
    write_export(collection.entries(source=source), output, "jsonl" if as_json else format)


@app.command()
@on_collection
def delete(
    collection: "Collection",
    ids: Annotated[list[str] | None, typer.Argument(metavar="[ID...]")] = None,
    source: Annotated[
        str | None, typer.Option(metavar="NAME", help="Every entry of this source.")
    ] = None,
    everything: Annotated[bool, typer.Option("--all", help="The whole collection.")] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask before --all.")] = False,
    as_json: AsJson = False,
) -> None:
    """Delete entries, or the whole collection."""
    if bool(ids) + bool(source) + everything != 1:
        raise InputError("give one of: the ids to delete, --source NAME, --all")
    if everything:
        count = collection.status().entries
        question = f"Delete {collection.name!r}, with {count:,} entries and its decisions?"
        if not yes and not (sys.stdin.isatty() and typer.confirm(question, err=True)):
            raise InputError("nothing was deleted; --yes confirms --all")
        collection.destroy()
    else:
        for entry_id in ids or ():
            collection.record(entry_id)  # A mistyped id stops the command before anything is lost.
        if not (
            count := collection.delete(ids or [it.id for it in collection.entries(source=source)])
        ):
            raise NotFoundError(f"no entry has the source {source!r}")
    if as_json:
        show_json({"deleted": count})
    else:
        show(f"{count:,} deleted")


def write_export(entries: Iterable["Entry"], output: Path | None, format: str | None) -> None:
    from indexer.writers import write_entries

    suffix = output.suffix.lower().lstrip(".") if output else ""
    with output_stream(output) as stream:
        count = write_entries(
            entries, stream, format or (suffix if suffix in ("csv", "xlsx") else "jsonl")
        )
    if output:
        tell(f"Wrote {count:,} entries to {output}.")


def output_stream(path: Path | None) -> AbstractContextManager[BinaryIO]:
    """Standard output, or a file that is replaced only once it is whole."""
    if not path:
        return nullcontext(sys.stdout.buffer)
    return path.open("wb") if path.exists() and not path.is_file() else whole_file(path)
