"""The HTTP server of /metrics, /healthz and /readyz."""

import socket
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from socketserver import ThreadingMixIn
from typing import Any
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer, make_server
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from prometheus_client import CollectorRegistry, make_wsgi_app

from consumer.observability.health import Health
from telescope.errors import UserError


@contextmanager
def serving(host: str, port: int, health: Health, registry: CollectorRegistry) -> Iterator[int]:
    """Serves from threads of its own, and yields the port."""

    class Server(ThreadingMixIn, WSGIServer):
        address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        daemon_threads = True

        def handle_error(self, request: Any, client_address: Any) -> None:
            """A client that hangs up early is not worth a traceback."""

    try:
        server = make_server(host, port, _application(health, registry), Server, _QuietHandler)
    except OSError as error:
        raise UserError(
            f"Cannot listen on {host}:{port}: {error.strerror}."
            " Change TELESCOPE_HTTP_HOST or TELESCOPE_HTTP_PORT; port 0 picks a free one."
        ) from None
    with server:
        threading.Thread(target=server.serve_forever, name="http", daemon=True).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()


class _QuietHandler(WSGIRequestHandler):
    timeout = 10

    def log_message(self, format: str, *args: Any) -> None:
        """Standard error holds only the JSON log."""


def _application(health: Health, registry: CollectorRegistry) -> WSGIApplication:
    metrics: WSGIApplication = make_wsgi_app(registry)
    checks = {"/healthz": health.why_unhealthy, "/readyz": health.why_not_ready}

    def application(request: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        path = request["PATH_INFO"]
        if path == "/metrics":
            return metrics(request, start_response)
        if path not in checks:
            status, text = "404 Not Found", "try /metrics, /healthz or /readyz"
        elif problem := checks[path]():
            status, text = "503 Service Unavailable", problem
        else:
            status, text = "200 OK", "ok"
        start_response(status, [("Content-Type", "text/plain")])
        return [f"{text}\n".encode()]

    return application
