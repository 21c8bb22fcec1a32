"""The answers of /healthz, /readyz and /metrics, and a server for commands that have no other."""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple

from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, generate_latest

from consumer.observability.health import Health


class Answer(NamedTuple):
    status: int
    body: bytes
    media_type: str = "text/plain"


def answer(path: str, health: Health, registry: CollectorRegistry) -> Answer:
    checks = {"/healthz": health.why_unhealthy, "/readyz": health.why_not_ready}
    if path == "/metrics":
        return Answer(200, generate_latest(registry), CONTENT_TYPE_LATEST)
    if path not in checks:
        return Answer(404, b"try /metrics, /healthz or /readyz\n")
    problem = checks[path]()
    return Answer(503 if problem else 200, f"{problem or 'ok'}\n".encode())


@contextmanager
def serving_probes(
    listener: socket.socket, health: Health, registry: CollectorRegistry
) -> Iterator[None]:
    """Serves from threads of its own."""

    class Handler(BaseHTTPRequestHandler):
        timeout = 10

        def do_GET(self) -> None:
            status, body, media_type = answer(self.path.partition("?")[0], health, registry)
            self.send_response(status)
            self.send_header("Content-Type", media_type)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(body)

        do_HEAD = do_OPTIONS = do_GET  # as load balancers probe

        def log_message(self, format: str, *args: Any) -> None:
            """Standard error holds only the JSON log."""

    class Server(ThreadingHTTPServer):
        def handle_error(self, request: Any, client_address: Any) -> None:
            """A client that hangs up early is not worth a traceback."""

    server = Server(listener.getsockname(), Handler, bind_and_activate=False)
    server.socket.close()
    server.socket = listener
    threading.Thread(target=server.serve_forever, name="http", daemon=True).start()
    try:
        yield
    finally:
        server.shutdown()
