"""`askalike worker` and `askalike scheduler`."""

import os
import socket
from typing import TYPE_CHECKING, Annotated

import typer

from askalike.cli.logs import LOGGING
from askalike.cli.options import StoreLocation
from askalike.cli.output import tell
from mappings.errors import InputError

if TYPE_CHECKING:
    from celery import Celery

app = typer.Typer()


@app.command()
def worker(
    concurrency: Annotated[
        int, typer.Option(min=1, metavar="N", help="Processes. Each encodes on every core.")
    ] = 2,
    store: StoreLocation = None,
) -> None:
    """Run the service's jobs. Needs ASKALIKE_BROKER."""
    celery = _celery(store)
    running = celery.Worker(
        hostname=f"askalike-{os.getpid()}@{socket.gethostname()}",
        pool="prefork",
        concurrency=concurrency,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
        quiet=True,
    )
    running.start()
    raise typer.Exit(running.exitcode or 0)


@app.command()
def scheduler(store: StoreLocation = None) -> None:
    """Have the workers run the periodic jobs. Needs ASKALIKE_BROKER."""
    celery = _celery(store)
    tell("Starting the scheduler.")
    # Without a file of its own: when each job last ran is in the store.
    celery.Beat(scheduler="celery.beat:Scheduler", quiet=True).run()


def _celery(store: str | None) -> "Celery":
    from logging.config import dictConfig

    from celery import signals

    from askalike.jobs.celery_app import Workers
    from askalike.jobs.settings import JobSettings
    from askalike.settings import Settings
    from indexer.stores import open_store

    settings, job_settings = Settings.load(store=store), JobSettings.load()
    if not job_settings.broker:
        raise InputError(
            "set ASKALIKE_BROKER, such as redis://localhost:6379; "
            "without one, `askalike serve` runs the jobs itself"
        )
    open_store(settings.connection, settings.collection).close()
    signals.setup_logging.connect(lambda **_: dictConfig(LOGGING), weak=False)
    return Workers(settings, job_settings).app
