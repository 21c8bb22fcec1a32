"""Runs the API in the shell that every command shares."""

import asyncio
import socket
from collections.abc import Sequence
from contextlib import closing

import structlog

from consumer.api.app import build_app
from consumer.api.calls import Calls
from consumer.api.metrics import ApiMetrics
from consumer.api.server import Server
from consumer.api.settings import ApiSettings
from consumer.runtime.host import DetectorHost, LoadDetector
from consumer.runtime.listening import listen
from consumer.runtime.process import Process, running
from telescope.post import Post

log = structlog.get_logger()


def run_api(settings: ApiSettings, load: LoadDetector, samples: Sequence[Post]) -> None:
    """Runs until SIGTERM or SIGINT. Call it on the main thread."""
    with listen_for_callers(settings) as listener, running(settings) as process:
        metrics, wait = ApiMetrics(), settings.batch_wait_ms / 1000
        host = DetectorHost(
            load, process.health, metrics, most_posts=settings.window_size, wait_seconds=wait
        )
        process.parts.enter_context(closing(host))
        app = build_app(settings, Calls(settings, host, metrics), process.health, samples)
        name, port = listener.getsockname()[:2]
        url = f"http://[{name}]:{port}" if ":" in name else f"http://{name}:{port}"
        log.info("listening", url=url, http_port=port)
        asyncio.run(_serve(Server(app, settings, metrics), listener, host, process))


def listen_for_callers(settings: ApiSettings) -> socket.socket:
    return listen(settings, None if settings.api_token else "TELESCOPE_API_TOKEN")


async def _serve(
    server: Server, listener: socket.socket, host: DetectorHost, process: Process
) -> None:
    """It answers the probes while the models load."""
    serving = asyncio.create_task(server.serve([listener]))
    try:
        await asyncio.wrap_future(host.load())
    except Exception:
        server.stop()
        await serving
        raise
    process.start(on_reload=host.reload, on_stop=server.stop)
    while not serving.done():
        await asyncio.wait([serving], timeout=0.1)
        if process.drain_timed_out:
            host.close()
    serving.result()
