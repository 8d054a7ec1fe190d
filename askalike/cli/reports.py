"""The three forms of a report: for the terminal, as JSON lines, or as CSV."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from askalike.cli.entries import output_stream
from askalike.cli.output import show_json, tell

if TYPE_CHECKING:
    from indexer.grouping.tables import Table

Item = TypeVar("Item")

AsCsv = Annotated[
    Path | None,
    typer.Option("--csv", metavar="FILE", help="Write a spreadsheet too; - for standard output."),
]
Top = Annotated[
    int | None,
    typer.Option(metavar="N", min=1, help="How many to print.  [default: 50; all with --json]"),
]

_SHOWN = 50


def report(
    items: Sequence[Item],
    show_item: Callable[[Item], None],
    table: Callable[[Sequence[Item]], "Table"],
    *,
    top: int | None,
    as_json: bool,
    csv: Path | None,
) -> None:
    if csv:
        from indexer.writers import write_table

        is_piped = str(csv) == "-"
        with output_stream(None if is_piped else csv) as stream:
            write_table(*table(items[:top]), stream)
        if is_piped:
            return
        tell(f"Wrote {csv}.")
    shown = items[: top if as_json else top or _SHOWN]
    for item in shown:
        (show_json if as_json else show_item)(item)
    if len(shown) < len(items) and not top:
        tell(f"And {len(items) - len(shown):,} more: --top, --json and --csv show them.")


def counted(number: int, one: str, several: str | None = None) -> str:
    return f"{number:,} {one if number == 1 else several or one + 's'}"
