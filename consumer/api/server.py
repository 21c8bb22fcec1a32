"""uvicorn, with bounded connections and a bounded log, and without its own signals."""

import logging
import math
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import uvicorn
from fastapi import FastAPI

from consumer.api.connections import (
    FIRST_REQUEST_SECONDS,
    BoundedConnection,
    ConnectionLimits,
    affordable_connections,
)
from consumer.api.metrics import ApiMetrics
from consumer.api.settings import ApiSettings

_ACCEPTED_AT_ONCE = 16
_SECONDS_BETWEEN_LINES = 60


class Server(uvicorn.Server):
    def __init__(self, app: FastAPI, settings: ApiSettings, metrics: ApiMetrics) -> None:
        limits = ConnectionLimits(
            affordable_connections(settings.api_max_connections),
            min(FIRST_REQUEST_SECONDS, settings.api_upload_seconds),
        )
        connection: Any = partial(BoundedConnection, limits, metrics.dropped_connections)
        config = uvicorn.Config(
            app,
            http=connection,
            backlog=_ACCEPTED_AT_ONCE,
            log_config=None,
            log_level=logging.ERROR,  # it warns of each malformed request
            access_log=False,  # a caller may put a post in the address
            lifespan="off",
            ws="none",
            server_header=False,
        )
        super().__init__(config)
        for name in ("uvicorn.error", "asyncio"):
            logging.getLogger(name).addFilter(_Seldom())

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        # asyncio has one number for how many it accepts at once and how many the kernel queues.
        for listener in sockets or []:
            listener.listen(socket.SOMAXCONN)

    def stop(self) -> None:
        """Takes no more requests, and ends once it has answered the rest."""
        self.should_exit = True

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """The shell has them."""
        yield


class _Seldom(logging.Filter):
    """For libraries that log what a caller can cause at will."""

    _passed_at = -math.inf

    def filter(self, record: logging.LogRecord) -> bool:
        if passes := time.monotonic() - self._passed_at >= _SECONDS_BETWEEN_LINES:
            self._passed_at = time.monotonic()
        return passes
