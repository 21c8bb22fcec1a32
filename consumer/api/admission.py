"""Checks a request's token, and reads its body within the limits on size, time and memory."""

import asyncio
import hmac
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from starlette.requests import ClientDisconnect, Request

from consumer.api.refusals import RefusedError, caller_gone
from consumer.api.settings import ApiSettings


class Admission:
    """Used only on the event loop."""

    def __init__(self, settings: ApiSettings) -> None:
        self._settings = settings
        self.bytes_held = 0

    def check_token(self, request: Request) -> None:
        if (token := self._settings.api_token) is None:
            return
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            raise RefusedError("unauthorized", "Send the header Authorization: Bearer TOKEN.")
        if not hmac.compare_digest(given.strip().encode(), token.get_secret_value().encode()):
            raise RefusedError("unauthorized", "The token is wrong.")

    @contextmanager
    def holding(self) -> Iterator[Callable[[int], None]]:
        """Yields a function that counts a request's bytes as held, until the block ends."""
        own = 0

        def hold(size: int) -> None:
            nonlocal own
            if self.bytes_held + size > (limit := self._settings.api_queue_bytes):
                detail = f"The server is busy: its queue is at the limit of {limit:,} bytes."
                raise RefusedError("queue_full", f"{detail} Try again shortly.")
            own += size
            self.bytes_held += size

        try:
            yield hold
        finally:
            self.bytes_held -= own

    async def read_body(self, request: Request, hold: Callable[[int], None]) -> bytes:
        self._check_size(int(request.headers.get("content-length", 0)))
        body, seconds = bytearray(), self._settings.api_upload_seconds
        try:
            async with asyncio.timeout(seconds):
                async for chunk in request.stream():
                    self._check_size(len(body) + len(chunk))  # a chunked body declares no length
                    hold(len(chunk))
                    body += chunk
        except TimeoutError:
            detail = f"The body did not arrive within {seconds:g} seconds."
            raise RefusedError("upload_too_slow", detail) from None
        except ClientDisconnect:
            raise caller_gone() from None
        return bytes(body)

    def _check_size(self, size: int) -> None:
        if size > (limit := self._settings.api_max_body_bytes):
            raise RefusedError(
                "too_large", f"The body is over the limit of {limit:,} bytes. Send less at a time."
            )
