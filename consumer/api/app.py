"""Builds the ASGI application from its routes."""

from collections.abc import Sequence
from importlib.metadata import version

from fastapi import FastAPI, Request, Response
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException

from consumer.api.access import LoopbackHostsOnly
from consumer.api.calls import Calls
from consumer.api.description import complete_description
from consumer.api.pages import page_routes
from consumer.api.refusals import RefusedError, refusal_response
from consumer.api.routes import probe_routes, scoring_routes
from consumer.api.settings import ApiSettings
from consumer.observability.health import Health
from telescope.post import Post


def build_app(
    settings: ApiSettings, calls: Calls, health: Health, samples: Sequence[Post]
) -> FastAPI:
    app = FastAPIOffline(  # FastAPI's own /docs loads its scripts from another host
        title="Telescope",
        description="Detects machine-generated text. A verdict is evidence for review, not proof.",
        version=version("telescope-mgt"),
        redoc_url=None,
        favicon_url="static/icon.svg",
        swagger_ui_parameters={"validatorUrl": None, "defaultModelsExpandDepth": 3},
        generate_unique_id_function=lambda route: route.name,
        exception_handlers={RefusedError: _refused, 404: _not_found, 405: _method_not_allowed},
    )
    if not settings.api_token:
        app.add_middleware(LoopbackHostsOnly, own_host=settings.http_host)
    app.include_router(scoring_routes(settings, calls))
    app.include_router(probe_routes(health, calls.metrics.registry))
    app.include_router(page_routes(settings, samples))
    complete_description(app, settings)
    return app


async def _refused(request: Request, error: RefusedError) -> Response:
    return refusal_response(error.cause, str(error))


async def _not_found(request: Request, error: HTTPException) -> Response:
    return refusal_response("not_found", "There is no such route. /docs lists them.")


async def _method_not_allowed(request: Request, error: HTTPException) -> Response:
    allowed = (error.headers or {}).get("Allow", "GET")  # the files of /docs name none
    return refusal_response(
        "method_not_allowed", f"This route takes {allowed}.", {"Allow": allowed}
    )
