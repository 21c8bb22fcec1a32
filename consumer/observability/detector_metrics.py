"""The Prometheus metrics of verdicts, batches and the profile. No label's value is from a post."""

from collections.abc import Sequence
from typing import get_args

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, Info, ProcessCollector

from telescope.monitor import BatchReport
from telescope.verdict import Label, Reason, Verdict

LANGUAGES = ("ca", "en", "es", "eu", "gl", "pt")
MOST_LANGUAGES = 32

SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300)
_SHARES = (0.1, 0.25, 0.5, 0.75, 0.9, 1)
_BINOCULARS = (0.5, 0.6, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95, 1, 1.05, 1.1, 1.2, 1.3, 1.5)
# A score is a Binoculars ratio or a head's log-odds, depending on the profile.
_SCORES = (-12, -8, -6, -4, -3, -2, -1, 0, *_BINOCULARS, 2, 3, 4, 6, 8, 12)


class DetectorMetrics:
    """A command adds its own in a subclass."""

    def __init__(self) -> None:
        self._languages = set(LANGUAGES)
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        counter, gauge, histogram = self.counter, self.gauge, self.histogram
        self.posts = counter("posts", "Posts judged.", "language", "label")
        self.undecided = counter("undecided", "Posts left undecided.", "reason")
        self.out_of_memory = counter("out_of_memory", "Texts that did not fit in memory alone.")
        self.tokens = counter("tokens", "Tokens scored, without padding.")
        self.padding = counter("padding_tokens", "Padding tokens that the models ran on.")
        self.reloads = counter("profile_reloads", "Reloads of the profile.", "outcome")
        self.stalled = gauge("scorer_stalled_seconds", "Time since a busy detector last moved.")
        self.device_memory = gauge("device_memory_bytes", "Device memory at the last batch.")
        self.stage = histogram("stage_seconds", "Time in each stage.", SECONDS, "stage")
        self.fill = histogram("batch_fill_ratio", "A batch's share of a limit.", _SHARES, "limit")
        self.score = histogram("score", "Scores.", _SCORES, "language")
        self.binoculars = histogram("binoculars", "Binoculars ratios.", _BINOCULARS, "language")
        self.profile = Info("telescope_profile", "The profile in use.", registry=self.registry)
        # Prometheus sees no increase in a series whose first value is already 1.
        for language in (*LANGUAGES, "other"):
            for label in get_args(Label):
                self.posts.labels(language, label)
        for reason in get_args(Reason):
            self.undecided.labels(reason)
        for outcome in ("loaded", "refused"):
            self.reloads.labels(outcome)

    def counter(self, name: str, text: str, *labels: str) -> Counter:
        return Counter(f"telescope_{name}", text, labels, registry=self.registry)

    def gauge(self, name: str, text: str, *labels: str) -> Gauge:
        return Gauge(f"telescope_{name}", text, labels, registry=self.registry)

    def histogram(self, name: str, text: str, buckets: Sequence[float], *labels: str) -> Histogram:
        return Histogram(f"telescope_{name}", text, labels, registry=self.registry, buckets=buckets)

    def count_batch(self, batch: BatchReport) -> None:
        self.tokens.inc(batch.tokens)
        self.padding.inc(batch.padding)
        self.stage.labels("scoring").observe(batch.seconds)
        self.fill.labels("texts").observe(batch.texts / batch.limits.texts)
        padded = batch.tokens + batch.padding
        self.fill.labels("tokens").observe(padded / batch.limits.tokens)
        self.device_memory.set(batch.device_memory_bytes)

    def count_verdict(self, verdict: Verdict) -> None:
        language = self.language_label(verdict)
        self.posts.labels(language, verdict.label).inc()
        if verdict.reason:
            self.undecided.labels(verdict.reason).inc()
        if verdict.score is not None:
            self.score.labels(language).observe(verdict.score)
        if verdict.binoculars is not None:
            self.binoculars.labels(language).observe(verdict.binoculars)

    def language_label(self, verdict: Verdict) -> str:
        """A post may claim any language, so only one that the profile scores gets a series."""
        language = verdict.language or "other"
        if verdict.score is not None and len(self._languages) < MOST_LANGUAGES:
            self._languages.add(language)
        return language if language in self._languages else "other"
