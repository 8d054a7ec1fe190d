"""`askalike compare`."""

from typing import TYPE_CHECKING, Annotated

import typer

from askalike.cli.options import AsJson, on_collection, reads_files
from askalike.cli.output import printable, show, show_json
from mappings.errors import InputError

if TYPE_CHECKING:
    from askalike import Collection, Comparison, ReadOptions

app = typer.Typer()


@app.command()
@on_collection
@reads_files
def compare(
    collection: "Collection",
    options: "ReadOptions",
    texts: Annotated[
        list[str] | None, typer.Argument(metavar="[A B]", help="Two questions.")
    ] = None,
    pairs: Annotated[str | None, typer.Option(metavar="FILE", help="With columns a and b.")] = None,
    as_json: AsJson = False,
) -> None:
    """Say whether two questions ask the same thing and, if not, why."""
    from indexer.readers import inputs, read_pairs

    if len(texts or ()) != (0 if pairs else 2):
        raise InputError("give two questions, each in quotes, or --pairs FILE")
    read = (
        (it.a, it.b)
        for file in inputs([pairs] if pairs else [])
        for it in read_pairs(file, options)
    )
    for comparison in collection.compare_many([(texts[0], texts[1])] if texts else read):
        if as_json:
            show_json(comparison)
        else:
            show_comparison(comparison)


def show_comparison(it: "Comparison") -> None:
    show(f"{printable(it.a, 200)}  |  {printable(it.b, 200)}", bold=True)
    reasons = f": {'; '.join(it.reasons)}" if it.reasons else ""
    wording, colour = (
        ("the same question", "green") if it.duplicate else ("different questions", "red")
    )
    show(f"  {it.score:4.2f}  {wording}{reasons}", fg=colour)
