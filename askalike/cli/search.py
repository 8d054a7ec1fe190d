"""`askalike search`."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any

import typer

from askalike.cli.options import AsJson, on_collection, reads_files
from askalike.cli.output import printable, show, show_json
from askalike.results import Explanation, SearchResult
from mappings.errors import InputError

if TYPE_CHECKING:
    from askalike import Collection, ReadOptions

app = typer.Typer()

_CONDITION = re.compile(r"(.+?)(>=|<=|=|>|<)(.*)", re.DOTALL)
_BOUNDS = {">=": "gte", "<=": "lte", ">": "gt", "<": "lt"}
_VERDICTS = {
    "answer": ("This is the answer", "green"),
    "suggest": ("Maybe one of these", "yellow"),
    "none": ("No answer", "red"),
}


@app.command()
@on_collection
@reads_files
def search(
    collection: "Collection",
    options: "ReadOptions",
    text: Annotated[
        list[str] | None, typer.Argument(metavar="[TEXT]", help="The question.")
    ] = None,
    queries: Annotated[
        str | None, typer.Option(metavar="FILE", help="Questions, one a line.")
    ] = None,
    top: Annotated[int, typer.Option(metavar="N", help="How many hits.")] = 5,
    offset: Annotated[int, typer.Option(metavar="N", help="How many hits to pass over.")] = 0,
    conditions: Annotated[
        list[str] | None,
        typer.Option(
            "--filter",
            metavar="KEY=VALUE",
            help="Or >=, <=, >, <. Repeat a key for any of its values.",
        ),
    ] = None,
    precision: Annotated[
        float | None,
        typer.Option(metavar="P", help="The share of answers that must be right.  [default: 0.9]"),
    ] = None,
    explain: Annotated[
        bool, typer.Option("--explain", help="Show how each hit was found and scored.")
    ] = False,
    collapse: Annotated[
        bool, typer.Option("--collapse", help="Show one hit for each group of duplicates.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Find the entries that answer a question."""
    from indexer.readers import inputs, read_queries

    if bool(text) == bool(queries):
        raise InputError("give a question, or --queries FILE, but not both")
    texts = (
        [" ".join(text)]
        if text
        else (it.text for file in inputs([str(queries)]) for it in read_queries(file, options))
    )
    results = collection.search_many(
        texts,
        top=top,
        offset=offset,
        filter=filter_of(conditions or []),
        precision=precision,
        explain=explain,
        collapse=collapse,
    )
    for result in results:
        if as_json:
            show_json(result)
        else:
            show_result(result)


def filter_of(conditions: Sequence[str]) -> dict[str, Any]:
    filter: dict[str, Any] = {}
    for condition in conditions:
        if not (parts := _CONDITION.fullmatch(condition)):
            raise InputError(f"--filter takes KEY=VALUE, but got {condition!r}")
        key, operator, value = (part.strip() for part in parts.groups())
        wanted = filter.setdefault(key, [] if operator == "=" else {})
        if isinstance(wanted, list) != (operator == "="):
            raise InputError(f"--filter gives {key!r} both a value and a range")
        if operator == "=":
            wanted.append(value)
        else:
            wanted[_BOUNDS[operator]] = value
    return filter


def show_result(result: SearchResult) -> None:
    wording, colour = _VERDICTS[result.verdict]
    show(result.query, bold=True)
    show(f"{wording} ({result.verdict})", fg=colour)
    for rank, hit in enumerate(result.hits):
        is_answer = rank == 0 and result.verdict == "answer"
        show(
            f"  {hit.score:4.2f}  {printable(hit.question, 200)}  [{hit.id}]",
            dim=result.verdict == "none",
        )
        if hit.answer and (is_answer or result.verdict == "suggest"):
            show(f"        {printable(hit.answer, None if is_answer else 100)}", dim=not is_answer)
        if hit.explanation:
            for line in _explained(hit.explanation):
                show(f"        {line}", fg="cyan")
    show()


def _explained(it: Explanation) -> list[str]:
    lines = [
        "found by: "
        + (", ".join(f"{name} #{rank}" for name, rank in it.sources.items()) or "nothing")
    ]
    if it.mimm is not None:
        aligned = ", ".join(
            one if one == other else f"{one} ~ {other}" for one, other in it.aligned
        )
        lines.append(f"MIMM: {it.mimm:.2f}" + (f", aligning {aligned}" if aligned else ""))
    return lines + [f"contrast: {reason}" for reason in it.contrasts]
