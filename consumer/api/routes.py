"""The routes that score, and those of the probes and metrics."""

import asyncio
from collections.abc import Callable
from time import monotonic
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from consumer.api.admission import Admission
from consumer.api.calls import Call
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
from consumer.api.worker import Worker


def scoring_routes(settings: ApiSettings, worker: Worker) -> APIRouter:
    router, admission, metrics = APIRouter(prefix="/v1"), Admission(settings), worker.metrics

    async def answer(route: str, request: Request, read: Callable[[bytes], Call]) -> Any:
        """The cheapest refusals come first, before the body is read."""
        started = monotonic()
        try:
            admission.check_token(request)
            if not worker.loaded:
                raise RefusedError("loading", "The models are loading. Try again shortly.")
            worker.queue.check_room()
            with admission.holding() as hold:
                call = read(await admission.read_body(request, hold))
                with worker.queue.holding(call):
                    result = await _answer_unless_gone(call, request)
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
        verdicts = await answer("score", request, lambda body: Call(read_posts(body, limit)))
        metrics.count_verdicts(verdicts)
        return ScoreResponse(verdicts=verdicts)

    @router.post(
        "/explain", response_description="The reasons.", **operation(PostMessage, settings)
    )
    async def explain(request: Request) -> ExplainResponse:
        """Gives one post's verdict, each part's share in its score, and each sentence's effect."""
        found = await answer("explain", request, lambda body: Call([read_post(body)], explain=True))
        return ExplainResponse.of(found)

    return router


async def _answer_unless_gone(call: Call, request: Request) -> Any:
    async def disconnect() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass

    gone = asyncio.create_task(disconnect())
    try:
        await asyncio.wait([call.answer, gone], return_when=asyncio.FIRST_COMPLETED)
    finally:
        gone.cancel()
    if not call.answer.done():
        raise caller_gone()
    if isinstance(result := call.answer.result(), RefusedError):
        raise RefusedError(result.cause, str(result))  # `result` would keep this frame, in a cycle
    return result


def probe_routes(worker: Worker) -> APIRouter:
    router = APIRouter(default_response_class=PlainTextResponse)
    failing: dict[int | str, dict[str, Any]] = {
        503: {
            "description": "The cause.",
            "content": {"text/plain": {"schema": {"type": "string"}}},
        }
    }

    def probe(problem: str | None) -> Response:
        return PlainTextResponse(f"{problem or 'ok'}\n", 503 if problem else 200)

    @router.get("/healthz", response_description="ok", responses=failing)
    async def healthz() -> Response:
        """Fails when the detector is stuck or keeps failing. It passes while the models load."""
        return probe(worker.why_unhealthy())

    @router.get("/readyz", response_description="ok", responses=failing)
    async def readyz() -> Response:
        """Passes once the models are warm."""
        return probe(worker.why_not_ready())

    @router.get("/metrics", response_description="The metrics.")
    async def metrics() -> Response:
        """Prometheus metrics."""
        return Response(generate_latest(worker.metrics.registry), media_type=CONTENT_TYPE_LATEST)

    return router
