"""`askalike index`."""

from collections.abc import Sequence
from itertools import islice
from typing import TYPE_CHECKING, Annotated

import typer

from askalike.cli.options import AsJson, Encoder, on_collection, reads_files
from askalike.cli.output import printable, show, show_json, tell
from mappings.entries import Row

if TYPE_CHECKING:
    from askalike import Collection, IndexReport, ReadOptions

app = typer.Typer()

_LISTED = 10
_PREVIEWED = 3
_VANISHED = "No longer in their source (--prune deletes them)"


@app.command()
@on_collection
@reads_files
def index(
    collection: "Collection",
    options: "ReadOptions",
    files: Annotated[
        list[str],
        typer.Argument(metavar="FILE...", help="Files, folders, or - for standard input."),
    ],
    source: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="One source for all the files.  [default: each file's name]"
        ),
    ] = None,
    prune: Annotated[
        bool, typer.Option("--prune", help="Delete the entries that the source no longer has.")
    ] = False,
    force: Annotated[
        bool, typer.Option("--force", help="Go on however many rows are skipped or pruned.")
    ] = False,
    overwrite: Annotated[
        bool,
        typer.Option("--overwrite", help="Replace entries edited elsewhere, or of another source."),
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show what was understood, and write nothing.")
    ] = False,
    encoder: Encoder = None,
    as_json: AsJson = False,
) -> None:
    """Add the entries of FAQ files, or bring them up to date."""
    from indexer.readers import inputs, read_entries

    found = inputs(files)
    if encoder:
        collection.settings = collection.settings.model_copy(update={"encoder": encoder})
    report = collection.index(
        *found,
        source=source,
        options=options,
        prune=prune,
        force=force,
        overwrite=overwrite,
        dry_run=dry_run,
    )
    if dry_run:
        rows = (
            row for it in found for row in read_entries(it, options).rows if isinstance(row, Row)
        )
        for row in islice(rows, _PREVIEWED):
            for line in _preview(row):
                (tell if as_json else show)(line)
        tell("This was a dry run: nothing was written.")
    show_report(report, as_json=as_json)


def show_report(report: "IndexReport", *, as_json: bool, if_vanished: str = _VANISHED) -> None:
    _list("Skipped", [str(it) for it in report.skipped], one_a_line=True)
    _list("Edited elsewhere, so left alone (--overwrite replaces them)", report.kept)
    if len(report.vanished) > report.pruned:
        _list(if_vanished, report.vanished)
    counts = report.counts
    if as_json:
        show_json(counts)
    else:
        show(
            ", ".join(
                f"{count:,} {name}" for name, count in counts.items() if count or name == "added"
            )
        )


def _preview(row: Row) -> list[str]:
    parts = {
        "id": row.id,
        "question": " | ".join(row.questions),
        "body": row.body,
        "answer": row.answer,
    }
    parts |= {"metadata": str(dict(row.metadata) or "")}
    return [
        row.place,
        *(f"  {name}: {printable(text, 160)}" for name, text in parts.items() if text),
    ]


def _list(title: str, names: Sequence[str], *, one_a_line: bool = False) -> None:
    listed = [
        *names[:_LISTED],
        *([f"and {len(names) - _LISTED:,} more"] if names[_LISTED:] else []),
    ]
    if listed:
        for line in listed if one_a_line else [", ".join(listed)]:
            tell(f"{title}: {line}")
