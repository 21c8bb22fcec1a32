"""Every Prometheus metric of `watch`, and what librdkafka's statistics say of its health."""

import json
from typing import get_args

import structlog
from prometheus_client import CollectorRegistry, Counter, Gauge, ProcessCollector

from consumer.observability.health import Health
from telescope.verdict import Label

log = structlog.get_logger()

RECORD_KINDS = ("verdict", "deletion", "reset", "no_author", "unreadable")
_PUBLISHED = (*get_args(Label), "erased", "forgotten")


class WatchMetrics:
    def __init__(self, health: Health) -> None:
        self._health = health
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        records = Counter(
            "telescope_watch_records", "Records of the evidence topic.", ["kind"], registry=registry
        )
        self.records = {kind: records.labels(kind) for kind in RECORD_KINDS}
        self.changes = Counter(
            "telescope_watch_changes", "Changes applied to a history.", registry=registry
        )
        published = Counter(
            "telescope_watch_accounts", "Account verdicts published.", ["label"], registry=registry
        )
        self.published = {label: published.labels(label) for label in _PUBLISHED}
        cases = Counter("telescope_watch_cases", "Cases published.", ["kind"], registry=registry)
        self.cases = {kind: cases.labels(kind) for kind in ("account", "post")}
        self._queue = [
            Gauge(f"telescope_watch_review_{name}", text, registry=registry)
            for name, text in (
                ("budget", "The most cases a day, on the instance that keeps the budget."),
                ("spent", "Cases published for today, in UTC."),
                ("waiting", "Suspects that wait for a place in the budget."),
            )
        ]
        self.expired_offsets = Counter(
            "telescope_expired_offsets", "Offsets deleted before being read.", registry=registry
        )
        self._lag = Gauge(
            "telescope_watch_lag",
            "Offsets not yet read.",
            ["topic", "partition"],
            registry=registry,
        )
        broker_up = Gauge("telescope_broker_up", "1 while the broker answers.", registry=registry)
        broker_up.set_function(lambda: health.broker_reached)

    def show_queue(self, budget: int, spent: int, waiting: int) -> None:
        for gauge, value in zip(self._queue, (budget, spent, waiting), strict=True):
            gauge.set(value)

    def take_statistics(self, text: str) -> None:
        """The consumer calls this from its poll, so it also shows that the loop turns."""
        statistics = json.loads(text)
        reached = any(broker["state"] == "UP" for broker in statistics["brokers"].values())
        if reached != self._health.broker_reached:
            log.info("broker_reached") if reached else log.error("broker_unreachable")
        self._health.probed_broker(reached)
        self._health.loop_turned()
        self._lag.clear()
        for name, topic in statistics["topics"].items():
            for number, partition in topic["partitions"].items():
                if partition["desired"] and not name.startswith("changelog__"):
                    self._lag.labels(name, number).set(_unread(partition))


def _unread(partition: dict[str, int]) -> int:
    """The client's own `consumer_lag` does not see the commits of a transaction."""
    read = max(partition["app_offset"], partition["committed_offset"], partition["lo_offset"], 0)
    return max(0, partition["ls_offset"] - read)
