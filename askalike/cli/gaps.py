"""`askalike gaps`."""

from typing import TYPE_CHECKING, Annotated

import typer

from askalike.cli.options import AsJson, on_collection, reads_files
from askalike.cli.output import printable, show, tell
from askalike.cli.reports import AsCsv, Top, counted, report
from indexer.grouping.results import Gap
from indexer.grouping.tables import gaps_table
from mappings.errors import InputError

if TYPE_CHECKING:
    from askalike import Collection, ReadOptions

app = typer.Typer()

_EXAMPLES_SHOWN = 4


@app.command()
@on_collection
@reads_files
def gaps(
    collection: "Collection",
    options: "ReadOptions",
    queries: Annotated[
        str | None, typer.Option(metavar="FILE", help="Questions, one a line.")
    ] = None,
    forum: Annotated[
        str | None, typer.Option("--from", metavar="COLLECTION", help="A forum's questions.")
    ] = None,
    min_count: Annotated[
        int, typer.Option(metavar="N", help="How often a gap must have been asked.")
    ] = 2,
    forget: Annotated[
        bool, typer.Option("--forget", help="Erase the recorded queries and the stored gaps.")
    ] = False,
    top: Top = None,
    as_json: AsJson = False,
    csv: AsCsv = None,
) -> None:
    """List the recurring questions that no entry answers.

    With neither --queries nor --from, the queries are those that the service recorded, and those
    that the last run left open.
    """
    from indexer.readers import inputs, read_queries

    if bool(queries) + bool(forum) + forget > 1:
        raise InputError("give only one of: --queries FILE, --from COLLECTION, --forget")
    if forget:
        collection.forget_queries()
        tell("The recorded queries and the stored gaps are erased.")
        return
    if forum:
        with type(collection)(forum, settings=collection.settings) as other:
            found = collection.gaps(forum=other, min_count=min_count)
    elif queries:
        texts = (it.text for file in inputs([queries]) for it in read_queries(file, options))
        found = collection.gaps(texts, min_count=min_count)
    else:
        found = collection.gaps(min_count=min_count)
    report(found, _show_gap, gaps_table, top=top, as_json=as_json, csv=csv)
    asked = counted(sum(it.count for it in found), "query", "queries")
    tell(f"{counted(len(found), 'gap')}, from {asked}.")
    if not found and not queries and not forum:
        tell("Give it some with --queries FILE or --from COLLECTION.")


def _show_gap(gap: Gap) -> None:
    show(f"{gap.count:>5,} ×  {printable(gap.question, 200)}", bold=True)
    for example in gap.examples[1:_EXAMPLES_SHOWN]:
        show(f"         {printable(example, 200)}")
    if it := gap.nearest:
        show(f"         nearest: {printable(it.question, 150)}  [{it.id}]", dim=True)
    show()
