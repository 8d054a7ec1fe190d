"""`askalike duplicates` and `askalike rule`."""

from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from askalike.cli.entries import write_export
from askalike.cli.options import AsJson, on_collection
from askalike.cli.output import printable, show, show_json, tell
from askalike.cli.reports import AsCsv, Top, counted, report
from indexer.grouping.results import DuplicateGroup, DuplicatePair, every
from indexer.grouping.tables import groups_table, pairs_table
from mappings.errors import InputError

if TYPE_CHECKING:
    from askalike import Collection

app = typer.Typer()

_MEMBERS_SHOWN = 8
_REVIEWED = 1_000  # Finding the reasons for each pair takes a millisecond or more.


@app.command()
@on_collection
def duplicates(
    collection: "Collection",
    threshold: Annotated[
        float | None,
        typer.Option(metavar="P", help="The least probability; it holds for later runs too."),
    ] = None,
    full: Annotated[
        bool, typer.Option("--full", help="Compare every entry, not only those that changed.")
    ] = False,
    review: Annotated[
        bool, typer.Option("--review", help="List pairs to rule on, the least certain first.")
    ] = False,
    against: Annotated[
        str | None,
        typer.Option(metavar="COLLECTION", help="List the entries that this one already has."),
    ] = None,
    export: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the entries without duplicates.")
    ] = None,
    drop_answers: Annotated[
        bool, typer.Option("--drop-answers", help="In the export, keep one answer for a group.")
    ] = False,
    top: Top = None,
    as_json: AsJson = False,
    csv: AsCsv = None,
) -> None:
    """Group the entries that ask the same thing."""
    if drop_answers and not export:
        raise InputError("--drop-answers goes with --export FILE")
    if against:
        if review or export:
            raise InputError("--against takes neither --review nor --export")
        with type(collection)(against, settings=collection.settings) as other:
            pairs = collection.duplicates_in(other, threshold=threshold)
        report(pairs, show_pair, pairs_table, top=top, as_json=as_json, csv=csv)
        tell(f"{against!r} already has {counted(len(pairs), 'entry', 'entries')}.")
        return

    groups = collection.duplicates(threshold=threshold, full=full)
    if review:
        pairs = list(islice(every(collection.review_queue), top or _REVIEWED))
        report(pairs, show_pair, pairs_table, top=top, as_json=as_json, csv=csv)
    else:
        report(groups, show_group, groups_table, top=top, as_json=as_json, csv=csv)
    spare = sum(len(it.ids) - 1 for it in groups)
    tell(f"{counted(spare, 'duplicate')} in {counted(len(groups), 'group')}.")
    if export:
        entries = list(collection.deduplicated(drop_answers=drop_answers))
        write_export(entries, export, None)
        if (kept := len(entries) + spare - collection.status().entries) > 0:
            tell(f"It keeps {kept:,} with an answer of their own; --drop-answers leaves them out.")


@app.command()
@on_collection
def rule(
    collection: "Collection",
    a: Annotated[str, typer.Argument(metavar="ID")],
    b: Annotated[str, typer.Argument(metavar="ID")],
    same: Annotated[
        bool | None, typer.Option("--same/--different", help="What the two entries ask.")
    ] = None,
    withdraw: Annotated[bool, typer.Option("--withdraw", help="Take a ruling back.")] = False,
    as_json: AsJson = False,
) -> None:
    """Rule that two entries ask the same thing, or do not. `duplicates` and `train` go by it."""
    if (same is None) != withdraw:
        raise InputError("give one of: --same, --different, --withdraw")
    if same is None:
        collection.withdraw_ruling(a, b)
    else:
        collection.rule(a, b, same=same)
    if as_json:
        show_json({"a": a, "b": b, "same": same})
    else:
        show("Recorded. It counts from the next `askalike duplicates`.")


def show_group(group: DuplicateGroup) -> None:
    show(f"Group {group.group}: {printable(group.questions[0], 200)}  [{group.ids[0]}]", bold=True)
    for id, question in zip(group.ids[1:_MEMBERS_SHOWN], group.questions[1:], strict=False):
        show(f"  = {printable(question, 200)}  [{id}]")
    if (more := len(group.ids) - _MEMBERS_SHOWN) > 0:
        show(f"  and {more:,} more", dim=True)
    show()


def show_pair(pair: DuplicatePair) -> None:
    show(f"{pair.score:4.2f}  {printable(pair.a.question, 200)}  [{pair.a.id}]")
    show(f"      {printable(pair.b.question, 200)}  [{pair.b.id}]")
    if pair.reasons:
        show(f"      {'; '.join(pair.reasons)}", fg="cyan")
    show()
