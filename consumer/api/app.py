"""Builds the ASGI application from its routes."""

from collections.abc import Mapping, Sequence
from importlib.metadata import version

from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from consumer.api.calls import Calls
from consumer.api.description import complete_description
from consumer.api.pages import page_routes
from consumer.api.refusals import HEADERS_OF_STATUS, STATUS_OF_CAUSE, Cause, Refusal, RefusedError
from consumer.api.routes import probe_routes, scoring_routes
from consumer.api.settings import ApiSettings
from consumer.observability.health import Health
from telescope.post import Post


def build_app(
    settings: ApiSettings, calls: Calls, health: Health, samples: Sequence[Post]
) -> FastAPI:
    app = FastAPI(
        title="Telescope",
        description="Detects machine-generated text. A verdict is evidence for review, not proof.",
        version=version("telescope-mgt"),
        docs_url=None,  # FastAPI's own pages load their scripts from another host
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
        exception_handlers={RefusedError: _refused, 404: _not_found, 405: _method_not_allowed},
    )
    app.include_router(scoring_routes(settings, calls))
    app.include_router(probe_routes(health, calls.metrics.registry))
    app.include_router(page_routes(settings, samples))
    complete_description(app, settings)
    return app


async def _refused(request: Request, error: RefusedError) -> Response:
    return _response(error.cause, str(error))


async def _not_found(request: Request, error: HTTPException) -> Response:
    return _response("not_found", "There is no such route. /docs lists them.")


async def _method_not_allowed(request: Request, error: HTTPException) -> Response:
    allowed = (error.headers or {})["Allow"]
    return _response("method_not_allowed", f"This route takes {allowed}.", error.headers)


def _response(cause: Cause, detail: str, headers: Mapping[str, str] | None = None) -> Response:
    status, body = STATUS_OF_CAUSE[cause], Refusal(cause=cause, detail=detail)
    return JSONResponse(body.model_dump(), status, headers or HEADERS_OF_STATUS.get(status))
