"""`askalike train`."""

from typing import TYPE_CHECKING, Annotated

import typer

from askalike.cli.options import AsJson, on_collection, reads_files
from askalike.cli.output import show, show_json, tell
from mappings.errors import InputError

if TYPE_CHECKING:
    from askalike import Collection, ReadOptions, TrainingReport

app = typer.Typer()


@app.command()
@on_collection
@reads_files
def train(
    collection: "Collection",
    options: "ReadOptions",
    pairs: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="With columns a, b and label; or a folder of such."),
    ] = None,
    reset: Annotated[
        bool, typer.Option("--reset", help="Go back to the shipped models instead.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Fine-tune search on the collection's phrasings and feedback, or compare on labelled pairs.

    The new model is kept only if it does better on a held-out part.
    """
    if reset:
        if pairs:
            raise InputError("give --pairs or --reset, but not both")
        collection.reset_training()
        tell("search and compare use the shipped MIMM.")
        return
    for report in collection.train(pairs, options=options):
        if as_json:
            show_json(report)
        else:
            _show(report)


def _show(report: "TrainingReport") -> None:
    kind = "queries" if report.use == "search" else "pairs"
    show(f"{report.use}, on {report.held_out:,} held-out {kind}", bold=True)
    for name, scores in {"before": report.before, "after": report.after}.items():
        show(f"  {name:<6}  accuracy {scores.accuracy:6.1%}  loss {scores.loss:.3f}")
    if report.kept:
        show(f"The new model is better, and {report.use} now uses it.", fg="green")
    else:
        show("The new model is not clearly better, so nothing has changed.", fg="yellow")
