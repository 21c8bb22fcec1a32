"""The routes that score, and those of the probes and metrics."""

import asyncio
from collections.abc import Callable, Coroutine
from time import monotonic
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CollectorRegistry

from consumer.api.access import check_media_type, check_token
from consumer.api.calls import Call, Calls
from consumer.api.description import operation
from consumer.api.messages import (
    ExplainResponse,
    PostMessage,
    ScoreRequest,
    ScoreResponse,
    read_post,
    read_posts,
)
from consumer.api.refusals import STATUS_OF_CAUSE, RefusedError, caller_gone
from consumer.api.settings import ApiSettings
from consumer.api.uploads import Uploads
from consumer.observability.health import Health
from consumer.runtime import probes


def scoring_routes(settings: ApiSettings, calls: Calls) -> APIRouter:
    router = APIRouter(prefix="/v1", tags=["Scoring"])
    uploads, metrics = Uploads(settings), calls.metrics

    async def answer(route: str, request: Request, read: Callable[[bytes], Call]) -> Any:
        """The cheapest refusals come first, before the body is read."""
        started = monotonic()
        try:
            check_token(request, settings)
            check_media_type(request)
            calls.check_loaded()
            call = read(await uploads.read(request))
            result = await _unless_gone(calls.answer(call), request)
        except RefusedError as error:
            metrics.requests.labels(route, STATUS_OF_CAUSE[error.cause]).inc()
            raise
        metrics.requests.labels(route, 200).inc()
        metrics.request_seconds.labels(route).observe(monotonic() - started)
        return result

    @router.post(
        "/score", response_description="The verdicts.", **operation(ScoreRequest, settings)
    )
    async def score(request: Request) -> ScoreResponse:
        """Gives a verdict for each post, in order. Callers that wait together share batches."""
        limit = settings.api_max_posts
        verdicts = await answer(
            "score", request, lambda body: Call(read_posts(body, limit), len(body))
        )
        for verdict in verdicts:
            metrics.count_verdict(verdict)
        return ScoreResponse(verdicts=verdicts)

    @router.post(
        "/explain", response_description="The reasons.", **operation(PostMessage, settings)
    )
    async def explain(request: Request) -> ExplainResponse:
        """Gives one post's verdict, each part's share in its score, and each sentence's effect."""
        found = await answer(
            "explain", request, lambda body: Call([read_post(body)], len(body), explain=True)
        )
        return ExplainResponse.of(found)

    return router


async def _unless_gone(work: Coroutine[Any, Any, Any], request: Request) -> Any:
    """Cancels the work of a caller who closes the connection."""

    async def disconnect() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass

    working, gone = asyncio.create_task(work), asyncio.create_task(disconnect())
    try:
        await asyncio.wait([working, gone], return_when=asyncio.FIRST_COMPLETED)
        if not working.done():
            raise caller_gone()
        return working.result()
    finally:
        gone.cancel()
        working.cancel()
        del working  # its error refers to this frame, and the cycle would keep the posts


def probe_routes(health: Health, registry: CollectorRegistry) -> APIRouter:
    router = APIRouter(tags=["Monitoring"], default_response_class=PlainTextResponse)
    failing: dict[int | str, dict[str, Any]] = {
        503: {
            "description": "The cause.",
            "content": {"text/plain": {"schema": {"type": "string"}}},
        }
    }

    def probe(path: str) -> Response:
        status, body, media_type = probes.answer(path, health, registry)
        return Response(body, status, media_type=media_type)

    @router.get("/healthz", response_description="ok", responses=failing)
    async def healthz() -> Response:
        """Fails when the detector is stuck or keeps failing. It passes while the models load."""
        return probe("/healthz")

    @router.get("/readyz", response_description="ok", responses=failing)
    async def readyz() -> Response:
        """Passes once the models are warm."""
        return probe("/readyz")

    @router.get("/metrics", response_description="The metrics.")
    async def metrics() -> Response:
        """Prometheus metrics."""
        return probe("/metrics")

    return router
