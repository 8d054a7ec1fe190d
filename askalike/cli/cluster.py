"""`askalike cluster`."""

from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from askalike.cli.options import AsJson, on_collection
from askalike.cli.output import printable, show, tell
from askalike.cli.reports import AsCsv, Top, counted, report
from indexer.grouping.results import Cluster, every
from indexer.grouping.tables import clusters_table

if TYPE_CHECKING:
    from askalike import Collection

app = typer.Typer()


@app.command()
@on_collection
def cluster(
    collection: "Collection",
    k: Annotated[
        int | None,
        typer.Option(
            "--k",
            "-k",
            metavar="K",
            help="How many; it holds for later runs too. 0 for any number.",
        ),
    ] = None,
    refit: Annotated[
        bool, typer.Option("--refit", help="Fit anew, however little has changed.")
    ] = False,
    top: Top = None,
    as_json: AsJson = False,
    csv: AsCsv = None,
) -> None:
    """Sort the entries into topics, with TCUSS."""
    clusters = collection.cluster(k, refit=refit)
    table = partial(clusters_table, members=partial(every, collection.cluster_members))
    report(clusters, _show_cluster, table, top=top, as_json=as_json, csv=csv)
    inside = sum(it.size for it in clusters)
    outliers = max(collection.status().entries - inside, 0)
    tell(
        f"{counted(inside, 'entry', 'entries')} in {counted(len(clusters), 'cluster')}, and "
        f"{outliers:,} in none. `askalike search --filter _cluster=ID` searches one."
    )


def _show_cluster(it: Cluster) -> None:
    size = counted(it.size, "entry", "entries")
    show(f"Cluster {it.cluster} ({size}): {', '.join(it.terms)}", bold=True)
    for member in it.representatives:
        show(f"  {printable(member.question, 200)}  [{member.id}]")
    show()
