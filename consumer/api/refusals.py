"""Why a request gets no verdict."""

from collections.abc import Mapping
from typing import Literal

from pydantic import BaseModel, Field
from starlette.responses import JSONResponse, Response

Cause = Literal[
    "unauthorized",
    "wrong_host",
    "not_found",
    "method_not_allowed",
    "upload_too_slow",
    "too_large",
    "not_json",
    "invalid_utf8",
    "invalid_json",
    "too_deep",
    "invalid_request",
    "too_many_posts",
    "queue_full",
    "caller_gone",
    "detector_failed",
    "loading",
    "stopping",
]

STATUS_OF_CAUSE: dict[Cause, int] = {
    "unauthorized": 401,
    "wrong_host": 403,
    "not_found": 404,
    "method_not_allowed": 405,
    "upload_too_slow": 408,
    "too_large": 413,
    "not_json": 415,
    "invalid_utf8": 422,
    "invalid_json": 422,
    "too_deep": 422,
    "invalid_request": 422,
    "too_many_posts": 422,
    "queue_full": 429,
    "caller_gone": 499,  # as nginx counts it: nobody is left to read it
    "detector_failed": 500,
    "loading": 503,
    "stopping": 503,
}
_HEADERS_OF_STATUS = {
    401: {"WWW-Authenticate": "Bearer"},
    408: {"Connection": "close"},
    429: {"Retry-After": "1"},
    503: {"Retry-After": "5"},
}


class Refusal(BaseModel):
    """The body of every error. It never quotes the request."""

    cause: str = Field(description="A fixed word, for programs.", examples=["too_many_posts"])
    detail: str = Field(description="What went wrong and how to fix it, for people.")


class RefusedError(Exception):
    def __init__(self, cause: Cause, detail: str) -> None:
        super().__init__(detail)
        self.cause = cause


def refusal_response(
    cause: Cause, detail: str, headers: Mapping[str, str] | None = None
) -> Response:
    status, body = STATUS_OF_CAUSE[cause], Refusal(cause=cause, detail=detail)
    return JSONResponse(body.model_dump(), status, headers or _HEADERS_OF_STATUS.get(status))


def caller_gone() -> RefusedError:
    return RefusedError("caller_gone", "The caller closed the connection.")
