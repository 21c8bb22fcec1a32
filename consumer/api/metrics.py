"""The API's Prometheus metrics."""

from consumer.api.refusals import STATUS_OF_CAUSE
from consumer.observability.detector_metrics import DetectorMetrics

ROUTES = ("score", "explain")
_SECONDS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300)


class ApiMetrics(DetectorMetrics):
    def __init__(self) -> None:
        super().__init__()
        counter, gauge, histogram = self.counter, self.gauge, self.histogram
        self.requests = counter("api_requests", "Requests to score or explain.", "route", "status")
        self.request_seconds = histogram(
            "api_request_seconds", "From a request to its verdicts.", _SECONDS, "route"
        )
        self.queue_posts = gauge("api_queue_posts", "Posts waiting or being scored.")
        self.queue_tokens = gauge("api_queue_tokens", "Their estimated tokens.")
        self.dropped_connections = counter(
            "api_dropped_connections", "Connections that the server closed.", "cause"
        )
        for cause in ("idle", "limit", "malformed"):
            self.dropped_connections.labels(cause)
        for route in ROUTES:
            self.request_seconds.labels(route)
            for status in {200, *STATUS_OF_CAUSE.values()} - {403, 404, 405}:
                self.requests.labels(route, status)
