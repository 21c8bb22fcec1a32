"""Reads the bodies of requests, within the limits on size, time and memory."""

import asyncio
from dataclasses import dataclass, field

from starlette.requests import ClientDisconnect, Request

from consumer.api.refusals import RefusedError, caller_gone
from consumer.api.settings import ApiSettings

BODIES_IN_MEMORY = 16


@dataclass(eq=False)
class _Upload:
    deadline: asyncio.Timeout
    body: bytearray = field(default_factory=bytearray)
    displaced: bool = False


class Uploads:
    """When memory is short the oldest upload is refused, so stalled ones cannot keep others out.

    Used only on the event loop.
    """

    def __init__(self, settings: ApiSettings) -> None:
        self._settings = settings
        self._arriving: dict[_Upload, None] = {}  # by the age of their first byte
        self._bytes_held = 0

    async def read(self, request: Request) -> bytes:
        """Raises RefusedError."""
        self._check_size(int(request.headers.get("content-length", 0)))
        seconds = self._settings.api_upload_seconds
        upload = _Upload(asyncio.timeout(seconds))
        try:
            async with upload.deadline:
                async for chunk in request.stream():
                    if not upload.displaced:
                        self._hold(upload, chunk)
            if not upload.displaced:
                return bytes(upload.body)
        except TimeoutError:
            if not upload.displaced:
                detail = f"The body did not arrive within {seconds:g} seconds."
                raise RefusedError("upload_too_slow", detail) from None
        except ClientDisconnect:
            raise caller_gone() from None
        finally:
            self._release(upload)
        raise RefusedError(
            "queue_full", "The server is busy: newer uploads needed the room. Try again shortly."
        )

    def _hold(self, upload: _Upload, chunk: bytes) -> None:
        self._check_size(len(upload.body) + len(chunk))  # a chunked body declares no length
        upload.body += chunk
        self._arriving[upload] = None
        self._bytes_held += len(chunk)
        while self._bytes_held > BODIES_IN_MEMORY * self._settings.api_max_body_bytes:
            oldest = next(iter(self._arriving))
            oldest.displaced = True
            self._release(oldest)
            if not oldest.deadline.expired():
                oldest.deadline.reschedule(0)

    def _release(self, upload: _Upload) -> None:
        self._arriving.pop(upload, None)
        self._bytes_held -= len(upload.body)
        upload.body.clear()

    def _check_size(self, size: int) -> None:
        if size > (limit := self._settings.api_max_body_bytes):
            raise RefusedError(
                "too_large", f"The body is over the limit of {limit:,} bytes. Send less at a time."
            )
