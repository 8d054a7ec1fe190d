"""`askalike evaluate`."""

from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from askalike.cli.entries import output_stream
from askalike.cli.options import AsJson, on_collection, reads_files
from askalike.cli.output import printable, show, show_json, tell
from mappings.errors import InputError

if TYPE_CHECKING:
    from askalike import Collection, ReadOptions
    from askalike.evaluation.figures import Evaluation

app = typer.Typer()

_SHOWN = 5
_WIDTH = 60


@app.command()
@on_collection
@reads_files
def evaluate(
    collection: "Collection",
    options: "ReadOptions",
    file: Annotated[
        str | None,
        typer.Argument(metavar="[FILE]", help="Columns query and expected; or a, b and label."),
    ] = None,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE.html", help="Also write a page with plots.")
    ] = None,
    precision: Annotated[
        float | None,
        typer.Option(metavar="P", help="The share of answers that must be right.  [default: 0.9]"),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Measure search on labelled queries, or compare on labelled pairs.

    With no file, search is cross-validated on the collection's own phrasings.
    """
    from askalike.evaluation.report import html_report

    if report and report.suffix.lower() not in (".html", ".htm"):  # It could be the user's data.
        raise InputError(f"--report names the page to write, so it ends in .html, unlike {report}")
    with ExitStack() as stack:
        page = report and stack.enter_context(output_stream(report))  # Fails before the long work.
        evaluation = collection.evaluate(file, options=options, precision=precision)
        if page:
            page.write(html_report(evaluation, collection.name).encode())
    if as_json:
        show_json(evaluation)
    else:
        _show(evaluation)
    if report:
        tell(f"Wrote {report}.")


def _show(it: "Evaluation") -> None:
    from askalike.evaluation.figures import figures_of, headline, percent, widest_cuts
    from askalike.evaluation.searches import SearchEvaluation

    show(headline(it), bold=True)
    for figure in figures_of(it):
        show(f"  {figure.name:<19}{figure.value:>6}  {figure.meaning}")
    is_search = isinstance(it, SearchEvaluation)
    if cuts := widest_cuts(it):
        show(f"Precision against {'share answered' if is_search else 'recall'}", bold=True)
    for precision, cut in cuts.items():
        reached = percent(cut.share if is_search else cut.recall)
        show(f"  {precision:.0%}  {reached:>6}  from a score of {cut.threshold:.2f}")
    if isinstance(it, SearchEvaluation):
        title = "Most often confused (expected -> found)"
        lines = [
            f"{each.count:>4}  {printable(each.expected.question, _WIDTH)} [{each.expected.id}]"
            f"  ->  {printable(each.found.question, _WIDTH)} [{each.found.id}]"
            for each in it.confusions
        ]
    else:
        title = "Surest mistakes"
        lines = [
            f"{each.score:4.2f}  {printable(each.a, _WIDTH)}  |  {printable(each.b, _WIDTH)}"
            for each in it.mistakes
        ]
    if lines:
        show(title, bold=True)
    for line in lines[:_SHOWN]:
        show(f"  {line}")
