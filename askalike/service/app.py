"""The FastAPI app."""

from importlib.metadata import version
from typing import Any

from fastapi import Depends, FastAPI
from starlette.middleware.cors import CORSMiddleware

from askalike.service.bodies import JsonRoute
from askalike.service.errors import handle_errors
from askalike.service.gate import Gate
from askalike.service.routes import ROUTERS
from askalike.service.routing import FAILURES, grant_of
from askalike.service.settings import ServiceSettings
from askalike.service.state import Service
from askalike.settings import Settings
from rescorer.app import model_router


def create_app(settings: Settings | None = None, own: ServiceSettings | None = None) -> FastAPI:
    """Settings that are not given come from the environment."""
    service = Service(settings or Settings.load(), own or ServiceSettings.load())
    app = _App(
        title="askalike",
        summary="Semantic FAQ search and duplicate-question detection.",
        version=version("askalike"),
        lifespan=lambda _: service.running(),
        docs_url=None,  # Both pages would load their scripts from another host.
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.service = service
    for router in ROUTERS:
        app.include_router(router)
    app.include_router(
        model_router(lambda: service.standalone, JsonRoute),
        dependencies=[Depends(grant_of)],
        responses=FAILURES,
    )
    handle_errors(app)
    app.add_middleware(Gate, settings=service.own, keyring=service.keyring)
    if origins := service.own.origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=origins,
            allow_methods=["*"],
            allow_headers=["*"],
            expose_headers=["ETag", "Location", "Retry-After"],
        )
    return app


class _App(FastAPI):
    def openapi(self) -> dict[str, Any]:
        """With the key, which the gate reads before FastAPI sees the request."""
        schema = super().openapi()
        schema["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
        return schema | {"security": [{"key": []}, {}]}
