"""Every Prometheus metric of the service. No label takes its value from a post."""

import time
from collections.abc import Sequence
from typing import get_args

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, Info, ProcessCollector

from consumer.records.dead_letter import Cause, DeadLetter
from consumer.records.reader import Outcome, PassedOver
from consumer.settings import ServiceSettings
from telescope.monitor import BatchReport
from telescope.verdict import Deletion, Label, Reason, Verdict

LANGUAGES = ("ca", "en", "es", "eu", "gl", "pt")
MOST_LANGUAGES = 32

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300)
_DELAYS = (0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 900, 3600)
_SHARES = (0.1, 0.25, 0.5, 0.75, 0.9, 1)
_BINOCULARS = (0.5, 0.6, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95, 1, 1.05, 1.1, 1.2, 1.3, 1.5)
# A score is a Binoculars ratio or a head's log-odds, depending on the profile.
_SCORES = (-12, -8, -6, -4, -3, -2, -1, 0, *_BINOCULARS, 2, 3, 4, 6, 8, 12)


class Metrics:
    def __init__(self, settings: ServiceSettings) -> None:
        self._settings = settings
        self._languages = set(LANGUAGES)
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)

        def counter(name: str, text: str, *labels: str) -> Counter:
            return Counter(f"telescope_{name}", text, labels, registry=registry)

        def gauge(name: str, text: str, *labels: str) -> Gauge:
            return Gauge(f"telescope_{name}", text, labels, registry=registry)

        def histogram(name: str, text: str, buckets: Sequence[float], *labels: str) -> Histogram:
            return Histogram(f"telescope_{name}", text, labels, registry=registry, buckets=buckets)

        self.posts = counter("posts", "Posts judged and committed.", "language", "label")
        self.verdicts = counter("verdicts", "Verdicts published.", "language", "label")
        self.undecided = counter("undecided", "Posts left undecided.", "reason")
        self.dead_letters = counter("dead_letters", "Dead letters published.", "cause")
        self.tombstones = counter("tombstones", "Records with no value.")
        self.passed_over = counter("passed_over", "Events for which the filter was false.")
        self.deletions = counter("deletions", "Events that deleted a post.")
        self.out_of_memory = counter("out_of_memory", "Texts that did not fit in memory alone.")
        self.expired_offsets = counter("expired_offsets", "Offsets deleted before being read.")
        self.tokens = counter("tokens", "Tokens scored, without padding.")
        self.padding = counter("padding_tokens", "Padding tokens that the models ran on.")
        self.retries = counter("retries", "Kafka errors after which work was begun again.")
        self.rebalances = counter("rebalances", "Assignments received from the group.")
        self.reloads = counter("profile_reloads", "Reloads of the profile.", "outcome")
        self.lag = gauge("lag", "Offsets not yet committed.", "topic", "partition")
        self.broker_up = gauge("broker_up", "1 while the broker answers.")
        self.registry_up = gauge("registry_up", "0 while a record waits for the Schema Registry.")
        self.wrong_format = gauge("wrong_format", "1 while nearly no recent record holds a post.")
        self.window_limit = gauge("window_limit", "The most records in a window, for now.")
        self.stalled = gauge("scorer_stalled_seconds", "Time since a busy detector last moved.")
        self.device_memory = gauge("device_memory_bytes", "Device memory at the last batch.")
        self.stage = histogram("stage_seconds", "Time in each stage.", _SECONDS, "stage")
        self.delay = histogram("delay_seconds", "From a post's timestamp to its commit.", _DELAYS)
        self.fill = histogram("batch_fill_ratio", "A batch's share of a limit.", _SHARES, "limit")
        self.score = histogram("score", "Scores.", _SCORES, "language")
        self.binoculars = histogram("binoculars", "Binoculars ratios.", _BINOCULARS, "language")
        self.profile = Info("telescope_profile", "The profile in use.", registry=registry)
        self._start_at_zero()

    def _start_at_zero(self) -> None:
        """Prometheus sees no increase in a series whose first value is already 1."""
        for language in (*LANGUAGES, "other"):
            for label in get_args(Label):
                self.posts.labels(language, label)
                self.verdicts.labels(language, label)
        for reason in get_args(Reason):
            self.undecided.labels(reason)
        for cause in get_args(Cause):
            self.dead_letters.labels(cause)
        for outcome in ("loaded", "refused"):
            self.reloads.labels(outcome)

    def count_batch(self, batch: BatchReport) -> None:
        self.tokens.inc(batch.tokens)
        self.padding.inc(batch.padding)
        self.stage.labels("scoring").observe(batch.seconds)
        self.fill.labels("texts").observe(batch.texts / batch.limits.texts)
        padded = batch.tokens + batch.padding
        self.fill.labels("tokens").observe(padded / batch.limits.tokens)
        self.device_memory.set(batch.device_memory_bytes)

    def count_committed(self, outcomes: Sequence[Outcome]) -> None:
        now = time.time()
        for record, result in outcomes:
            if result is None:
                self.tombstones.inc()
            elif isinstance(result, PassedOver):
                self.passed_over.inc()
            elif isinstance(result, Deletion):
                self.deletions.inc()
            elif isinstance(result, DeadLetter):
                self.dead_letters.labels(result.cause).inc()
            else:
                self._count_verdict(result)
                if record.timestamp > 0:
                    self.delay.observe(max(0, now - record.timestamp / 1000))

    def _count_verdict(self, verdict: Verdict) -> None:
        language = self._language_label(verdict)
        self.posts.labels(language, verdict.label).inc()
        if self._settings.publishes(verdict):
            self.verdicts.labels(language, verdict.label).inc()
        if verdict.reason:
            self.undecided.labels(verdict.reason).inc()
        if verdict.score is not None:
            self.score.labels(language).observe(verdict.score)
        if verdict.binoculars is not None:
            self.binoculars.labels(language).observe(verdict.binoculars)

    def _language_label(self, verdict: Verdict) -> str:
        """A post may claim any language, so only one that the profile scores gets a series."""
        language = verdict.language or "other"
        if verdict.score is not None and len(self._languages) < MOST_LANGUAGES:
            self._languages.add(language)
        return language if language in self._languages else "other"
