"""The API as a process: its socket, its log, its signals and its exit status."""

import asyncio
import ipaddress
import logging
import os
import signal
import socket
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import structlog
import uvicorn

from consumer.api.app import build_app
from consumer.api.refusals import RefusedError
from consumer.api.settings import ApiSettings
from consumer.api.worker import LoadDetector, Worker
from consumer.observability.logs import configure_logs
from telescope.errors import UserError
from telescope.post import Post

log = structlog.get_logger()

CLOSE_SECONDS = 5
_KEEP_ALIVE_SECONDS = 75  # above a load balancer's usual 60, or it reuses connections as they close


def run_api(settings: ApiSettings, load: LoadDetector, samples: Sequence[Post]) -> None:
    """Runs until SIGTERM or SIGINT. Call it on the main thread."""
    with listen(settings) as listener:
        configure_logs(settings.log_level)
        # It warns of each malformed request, so any caller could fill the log.
        logging.getLogger("uvicorn").setLevel(logging.ERROR)
        asyncio.run(_serve(settings, Worker(settings, load), samples, listener))
    log.info("stopped")


def listen(settings: ApiSettings) -> socket.socket:
    host, port = settings.http_host, settings.http_port
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        address = socket.getaddrinfo(host, port, family, socket.SOCK_STREAM)[0][4]
        if not settings.api_token and not ipaddress.ip_address(address[0]).is_loopback:
            raise UserError(
                f"Other machines could reach {host}. Set TELESCOPE_API_TOKEN, or set"
                " TELESCOPE_HTTP_HOST=127.0.0.1."
            )
        listener = socket.create_server(address, family=family)
    except OSError as error:
        raise UserError(
            f"Cannot listen on {host}:{port}: {error.strerror}."
            " Change TELESCOPE_HTTP_HOST or TELESCOPE_HTTP_PORT; port 0 picks a free one."
        ) from None
    # asyncio sets this only on sockets of its own making. Without it, a reply waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """uvicorn's own handlers raise the signal again after the drain, so it never exits 0."""
        yield


async def _serve(
    settings: ApiSettings, worker: Worker, samples: Sequence[Post], listener: socket.socket
) -> None:
    config = uvicorn.Config(
        build_app(settings, worker, samples),
        log_config=None,
        access_log=False,  # a caller may put a post in the address
        lifespan="off",
        ws="none",
        server_header=False,
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
    )
    server, loop = _Server(config), asyncio.get_running_loop()

    def give_up() -> None:
        for call in worker.queue.unanswered():
            call.resolve(RefusedError("stopping", "The server is stopping. Send it again."))

    def drain() -> None:
        if server.should_exit or not worker.loaded:
            os._exit(0)
        server.should_exit = True
        loop.call_later(settings.drain_seconds, give_up)
        # Neither a hung detector nor a blocked log can be interrupted.
        deadline = threading.Timer(settings.drain_seconds + CLOSE_SECONDS, os._exit, [0])
        deadline.daemon = True
        deadline.start()
        log.info("stopping", queued_posts=worker.queue.posts)

    loop.add_signal_handler(signal.SIGTERM, drain)
    loop.add_signal_handler(signal.SIGINT, drain)
    loop.add_signal_handler(signal.SIGHUP, worker.ask_to_reload)

    host, port = listener.getsockname()[:2]
    url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    log.info("listening", url=url, http_port=port)
    scoring = asyncio.create_task(worker.run())
    scoring.add_done_callback(lambda _: setattr(server, "should_exit", True))
    await server.serve([listener])
    if scoring.done():
        scoring.result()  # the profile did not load
