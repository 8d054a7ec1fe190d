"""`askalike serve`."""

import os
import signal
import tempfile
import threading
from contextlib import ExitStack
from typing import TYPE_CHECKING, Annotated

import typer

from askalike.cli.logs import LOGGING
from askalike.cli.options import CollectionName, StoreLocation
from askalike.cli.output import tell
from mappings.errors import InputError

if TYPE_CHECKING:
    from fastapi import FastAPI

app = typer.Typer()

_MOST_PROCESSES = 4  # By default. Each holds its own copy of the models.
_SECONDS_TO_STOP = 20
_SECONDS_IDLE = 75  # Longer than load balancers keep a connection, so that they close it first.


@app.command()
def serve(
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Any but loopback needs ASKALIKE_API_KEY.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=1, max=65_535, metavar="N")] = 8000,
    workers: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Processes.  [default: one a core, up to 4]"),
    ] = None,
    access_log: Annotated[
        bool, typer.Option("--access-log", help="Log each request's path and status.")
    ] = False,
    store: StoreLocation = None,
    collection: CollectionName = None,
) -> None:
    """Serve the HTTP API and the console."""
    import uvicorn

    from askalike.service.keys import Keyring, is_loopback
    from askalike.service.settings import ServiceSettings
    from askalike.settings import Settings
    from indexer.stores import open_store
    from ingest_plugins.runtime import cores

    chosen = {"ASKALIKE_STORE": store, "ASKALIKE_COLLECTION": collection}
    os.environ.update(
        {name: value for name, value in chosen.items() if value}
    )  # For every process.
    # A mistake in the settings is reported once, here, and not by every process.
    settings = Settings.load()
    open_store(settings.connection, settings.collection).close()
    if Keyring(ServiceSettings.load().all_keys).is_empty and not is_loopback(host):
        raise InputError(f"{host} is open to other machines, so set ASKALIKE_API_KEY first")
    workers = workers or min(cores(), _MOST_PROCESSES)
    tell(f"Starting on http://{f'[{host}]' if ':' in host else host}:{port}")
    with ExitStack() as stack:
        if workers > 1:
            metrics = tempfile.TemporaryDirectory(prefix="askalike-metrics-")
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = stack.enter_context(metrics)
        uvicorn.run(
            f"{__name__}:{app_of_this_process.__name__}",
            factory=True,
            host=host,
            port=port,
            workers=workers,
            ws="none",
            log_config=LOGGING,
            access_log=access_log,
            server_header=False,
            proxy_headers=access_log,
            timeout_keep_alive=_SECONDS_IDLE,
            timeout_graceful_shutdown=_SECONDS_TO_STOP,
            timeout_worker_healthcheck=_SECONDS_IDLE,
        )


def app_of_this_process() -> "FastAPI":
    """One of several processes ends with their parent, or a kill would leave the port taken."""
    from multiprocessing import parent_process

    from askalike.service.app import create_app

    if parent := parent_process():

        def follow() -> None:
            parent.join()
            os.kill(os.getpid(), signal.SIGTERM)

        threading.Thread(target=follow, daemon=True).start()
    return create_app()
