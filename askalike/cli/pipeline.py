"""`askalike pipeline`."""

from contextlib import closing
from typing import Annotated

import typer

from askalike.cli.options import AsJson, StoreLocation
from askalike.cli.output import show, show_json
from mappings.errors import InputError

app = typer.Typer()


@app.command()
def pipeline(
    service: Annotated[
        str, typer.Option(metavar="URL", help="The running service, as the engine reaches it.")
    ],
    field: Annotated[
        list[str], typer.Option(metavar="NAME", help="Of the documents, to judge by. Repeatable.")
    ],
    name: Annotated[str, typer.Option("--name", metavar="NAME")] = "askalike",
    allow_private: Annotated[
        bool,
        typer.Option(
            "--allow-private", help="Let the cluster's connectors call private addresses."
        ),
    ] = False,
    store: StoreLocation = None,
    as_json: AsJson = False,
) -> None:
    """Give OpenSearch a search pipeline that reranks any index's hits with the service.

    The engine keeps ASKALIKE_READ_KEY, if it is set, to call the service with.
    """
    from askalike.service.rerank_pipeline import RerankPipeline, register
    from askalike.service.settings import ServiceSettings
    from askalike.settings import Settings
    from indexer.stores.engine.client import EngineClient

    settings, key = Settings.load(store=store), ServiceSettings.load().read_key
    if "://" not in settings.store:
        raise InputError("give OpenSearch's URL as --store")
    with closing(EngineClient(settings.connection)) as client:
        wanted = RerankPipeline(name, service, field, allow_private)
        model = register(client, wanted, key.get_secret_value() if key else None)
    if as_json:
        show_json({"pipeline": name, "model": model})
    else:
        show(f"Search with ?search_pipeline={name}, and the question in ext.rerank.query_context.")
