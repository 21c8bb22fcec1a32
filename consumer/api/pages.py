"""The page for trying a text."""

import json
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path

from fastapi import APIRouter, Response

from consumer.api.settings import ApiSettings
from telescope.post import Post

_FOLDER = Path(__file__).with_name("static")
_MEDIA_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
# The browser itself then refuses any outside request, and any script that is not one of the files.
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


def page_routes(settings: ApiSettings, samples: Sequence[Post]) -> APIRouter:
    """A sample has its true `label` and its `author` in `fields`."""
    router = APIRouter(include_in_schema=False)
    for file in _FOLDER.iterdir():
        if media_type := _MEDIA_TYPES.get(file.suffix):
            path = "/" if file.name == "index.html" else f"/static/{file.name}"
            router.add_api_route(path, _constant(file.read_bytes(), media_type))
    setup = {
        "needs_token": settings.api_token is not None,
        "samples": [{"text": post.text, **post.fields} for post in samples],
    }
    router.add_api_route("/static/setup.json", _constant(json.dumps(setup), "application/json"))
    return router


def _constant(content: bytes | str, media_type: str) -> Callable[[], Awaitable[Response]]:
    async def respond() -> Response:
        return Response(content, headers=_HEADERS, media_type=media_type)

    return respond
