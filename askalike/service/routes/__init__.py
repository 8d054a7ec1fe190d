"""The routes, a family to a module. `askalike.service.routing` shows how to write one."""

from askalike.service.routes import (
    console,
    engine,
    entries,
    grouping,
    health,
    ingest,
    search,
    upkeep,
)

# Requests are matched in this order, so the busiest come first.
ROUTERS = [
    search.router,
    entries.router,
    ingest.router,
    upkeep.router,
    grouping.router,
    health.router,
    engine.router,
    console.router,
]
