"""The HTTP server."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn
from fastapi import FastAPI

from consumer.api.settings import ApiSettings

_KEEP_ALIVE_SECONDS = 75  # above a load balancer's usual 60, or it reuses connections as they close


class Server(uvicorn.Server):
    def __init__(self, app: FastAPI, settings: ApiSettings) -> None:
        config = uvicorn.Config(
            app,
            log_config=None,
            log_level=logging.ERROR,  # it warns of each malformed request
            access_log=False,  # a caller may put a post in the address
            lifespan="off",
            ws="none",
            server_header=False,
            timeout_keep_alive=_KEEP_ALIVE_SECONDS,
        )
        super().__init__(config)

    def stop(self) -> None:
        """Takes no more requests, and ends once it has answered the rest."""
        self.should_exit = True

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """The shell has them."""
        yield
