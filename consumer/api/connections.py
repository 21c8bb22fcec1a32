"""Bounds the connections that callers leave idle, stall, or fill with something else than HTTP."""

import asyncio
import resource
from dataclasses import dataclass
from typing import Any

import h11
from prometheus_client import Counter
from uvicorn.protocols.http.h11_impl import H11Protocol

KEEP_ALIVE_SECONDS = 75  # above a load balancer's usual 60, or it reuses connections as they close
FIRST_REQUEST_SECONDS = 10
_SPARE_FILES = 128  # for the models, and for connections that are accepted and not yet counted
_BAD_REQUEST = b"HTTP/1.1 400 Bad Request\r\ncontent-length: 0\r\nconnection: close\r\n\r\n"


@dataclass(frozen=True)
class ConnectionLimits:
    most: int
    first_request_seconds: float
    keep_alive_seconds: float = KEEP_ALIVE_SECONDS


def affordable_connections(wanted: int) -> int:
    """Raises the limit on open files as far as that takes, and as the system allows."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    needed = wanted + _SPARE_FILES
    allowed = needed if hard == resource.RLIM_INFINITY else min(needed, hard)
    if soft != resource.RLIM_INFINITY and soft < allowed:
        resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, hard))
    return max(allowed - _SPARE_FILES, min(wanted, allowed // 4))


class BoundedConnection(H11Protocol):
    """uvicorn times only the silence after a response, and any byte stops that clock.

    At the limit, the connection that has waited longest for its caller makes room for the new one.
    """

    def __init__(self, limits: ConnectionLimits, dropped: Counter, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._limits = limits
        self._dropped = dropped
        self._deadline: asyncio.TimerHandle | None = None
        self._waits_since = 0.0

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._expect_request_within(self._limits.first_request_seconds)
        if len(self.connections) > self._limits.most:
            ours = (each for each in self.connections if isinstance(each, BoundedConnection))
            waiting = [each for each in ours if each._waits_for_caller]
            min(waiting, key=lambda each: each._waits_since)._drop("limit")

    def connection_lost(self, exc: Exception | None) -> None:
        if self._deadline:
            self._deadline.cancel()
        super().connection_lost(exc)

    def on_response_complete(self) -> None:
        self._expect_request_within(self._limits.keep_alive_seconds)
        super().on_response_complete()

    def timeout_keep_alive_handler(self) -> None:
        """The deadline does this."""

    def send_400_response(self, msg: str) -> None:
        """uvicorn's own raises, and logs a traceback, if the request had a valid start."""
        if self.conn.our_state in (h11.IDLE, h11.SEND_RESPONSE):
            self.transport.write(_BAD_REQUEST)
        self._drop("malformed")

    @property
    def _has_request(self) -> bool:
        return self.cycle is not None and not self.cycle.response_complete

    @property
    def _waits_for_caller(self) -> bool:
        """To send a request, to send the rest of one, or to read a response."""
        return not self._has_request or self.cycle.more_body or self.flow.write_paused

    def _expect_request_within(self, seconds: float) -> None:
        if self._deadline:
            self._deadline.cancel()
        self._waits_since = self.loop.time()
        self._deadline = self.loop.call_later(seconds, self._check_deadline)

    def _check_deadline(self) -> None:
        if self._has_request and not self.flow.write_paused:  # an upload has a deadline of its own
            self._deadline = self.loop.call_later(
                self._limits.keep_alive_seconds, self._check_deadline
            )
        else:
            self._drop("idle")

    def _drop(self, cause: str) -> None:
        self._dropped.labels(cause).inc()
        self.connections.discard(self)
        if self.cycle is not None:
            self.cycle.disconnected = True  # so that the route's response goes nowhere
        self.transport.abort()
