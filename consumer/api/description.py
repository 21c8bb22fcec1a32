"""What FastAPI cannot infer for the OpenAPI description, as the routes read their own body."""

from typing import Any

from fastapi import FastAPI
from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from consumer.api.messages import ScoreRequest
from consumer.api.refusals import Refusal
from consumer.api.settings import ApiSettings

_REFERENCE = "#/components/schemas/{model}"
_EXAMPLE = {
    "id": "p-17",
    "text": "Descubre la magia de Sevilla, una ciudad que combina historia, cultura y gastronomía.",
}


def operation(body: type[BaseModel], settings: ApiSettings) -> dict[str, Any]:
    """Arguments for the decorator of a scoring route. They state this server's own limits."""
    many = body is ScoreRequest
    refusals = {
        401: "The token is missing or wrong.",
        403: "The Host header is not localhost or a loopback address.",
        408: f"The body took over {settings.api_upload_seconds:g} seconds to arrive.",
        413: f"The body is over {settings.api_max_body_bytes:,} bytes.",
        415: "The Content-Type is not application/json.",
        422: "The body is not JSON of this shape"
        + (f", or has over {settings.api_max_posts:,} posts." if many else "."),
        429: f"The queue for requests of this size is full: it holds {settings.api_queue_posts:,}"
        f" posts and {settings.api_queue_tokens:,} tokens. Try again after Retry-After.",
        500: "The detector failed, as it does on a broken device.",
        503: "The models are loading, or the server is stopping. Try again after Retry-After.",
    }
    del refusals[403 if settings.api_token else 401]
    content = {
        "schema": {"$ref": _REFERENCE.format(model=body.__name__)},
        "example": {"posts": [_EXAMPLE]} if many else _EXAMPLE,
    }
    return {
        "responses": {
            status: {"model": Refusal, "description": text} for status, text in refusals.items()
        },
        "openapi_extra": {
            "requestBody": {"required": True, "content": {"application/json": content}},
            "security": [{"token": []}] if settings.api_token else [],
        },
    }


def complete_description(app: FastAPI, settings: ApiSettings) -> None:
    """Call it after the last route is added: FastAPI keeps the description that this changes."""
    components = app.openapi()["components"]
    _, schemas = models_json_schema([(ScoreRequest, "validation")], ref_template=_REFERENCE)
    components["schemas"] |= schemas["$defs"]
    components["schemas"]["ScoreRequest"]["properties"]["posts"]["maxItems"] = (
        settings.api_max_posts
    )
    if settings.api_token:
        components["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
