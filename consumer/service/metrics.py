"""The service's Prometheus metrics. No label takes its value from a post."""

import time
from collections.abc import Sequence
from typing import get_args

from consumer.observability.detector_metrics import LANGUAGES, DetectorMetrics
from consumer.records.dead_letter import Cause, DeadLetter
from consumer.records.outcome import Outcome
from consumer.settings import ServiceSettings
from telescope.accounts import AccountReset
from telescope.events.reader import PassedOver
from telescope.verdict import Deletion, Label, Verdict

_DELAYS = (0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 900, 3600)


class Metrics(DetectorMetrics):
    def __init__(self, settings: ServiceSettings) -> None:
        super().__init__()
        self._settings = settings
        counter, gauge, histogram = self.counter, self.gauge, self.histogram
        self.verdicts = counter("verdicts", "Verdicts published.", "language", "label")
        self.dead_letters = counter("dead_letters", "Dead letters published.", "cause")
        self.tombstones = counter("tombstones", "Records with no value.")
        self.passed_over = counter("passed_over", "Events filtered out, and posts with no text.")
        self.deletions = counter("deletions", "Events that deleted a post.")
        self.erasures = counter("erasures", "Events that deleted an account.")
        self.expired_offsets = counter("expired_offsets", "Offsets deleted before being read.")
        self.retries = counter("retries", "Kafka errors after which work was begun again.")
        self.rebalances = counter("rebalances", "Assignments received from the group.")
        self.lag = gauge("lag", "Offsets not yet committed.", "topic", "partition")
        self.broker_up = gauge("broker_up", "1 while the broker answers.")
        self.registry_up = gauge("registry_up", "0 while a record waits for the Schema Registry.")
        self.wrong_format = gauge("wrong_format", "1 while nearly no recent record holds a post.")
        self.window_limit = gauge("window_limit", "The most records in a window, for now.")
        self.delay = histogram("delay_seconds", "From a post's timestamp to its commit.", _DELAYS)
        self._start_at_zero()

    def _start_at_zero(self) -> None:
        """Prometheus sees no increase in a series whose first value is already 1."""
        for language in (*LANGUAGES, "other"):
            for label in get_args(Label):
                self.verdicts.labels(language, label)
        for cause in get_args(Cause):
            self.dead_letters.labels(cause)

    def count_committed(self, outcomes: Sequence[Outcome]) -> None:
        now = time.time()
        for record, result, _ in outcomes:
            if result is None:
                self.tombstones.inc()
            elif isinstance(result, PassedOver):
                self.passed_over.inc()
            elif isinstance(result, Deletion):
                self.deletions.inc()
            elif isinstance(result, AccountReset):
                self.erasures.inc()
            elif isinstance(result, DeadLetter):
                self.dead_letters.labels(result.cause).inc()
            else:
                self.count_verdict(result)
                if record.timestamp > 0:
                    self.delay.observe(max(0, now - record.timestamp / 1000))

    def count_verdict(self, verdict: Verdict) -> None:
        super().count_verdict(verdict)
        if self._settings.publishes(verdict):
            self.verdicts.labels(self.language_label(verdict), verdict.label).inc()
