"""The API's Prometheus metrics: those of the service that are not about Kafka, and its own."""

from collections.abc import Iterable

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from consumer.api.refusals import STATUS_OF_CAUSE
from consumer.api.settings import ApiSettings
from consumer.observability.metrics import Metrics
from telescope.verdict import Verdict

ROUTES = ("score", "explain")
_SECONDS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300)


class ApiMetrics(Metrics):
    def __init__(self, settings: ApiSettings) -> None:
        super().__init__(settings)
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        of_posts = self.posts, self.undecided, self.score, self.binoculars, self.out_of_memory
        of_batches = self.tokens, self.padding, self.stage, self.fill, self.device_memory
        for shared in (*of_posts, *of_batches, self.stalled, self.profile, self.reloads):
            registry.register(shared)
        self.requests = Counter(
            "telescope_api_requests",
            "Requests to the scoring routes.",
            ["route", "status"],
            registry=registry,
        )
        self.request_seconds = Histogram(
            "telescope_api_request_seconds",
            "From a request to its verdicts.",
            ["route"],
            buckets=_SECONDS,
            registry=registry,
        )
        self.queue_posts = Gauge(
            "telescope_api_queue_posts", "Posts waiting or being scored.", registry=registry
        )
        for route in ROUTES:
            self.request_seconds.labels(route)
            for status in {200, *STATUS_OF_CAUSE.values()} - {404, 405}:
                self.requests.labels(route, status)

    def count_verdicts(self, verdicts: Iterable[Verdict]) -> None:
        for verdict in verdicts:
            self._count_verdict(verdict)
