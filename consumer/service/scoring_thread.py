"""Judges one window at a time on a thread of its own, so that polling can go on."""

import time
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import NamedTuple

import structlog

from consumer.observability.health import Health
from consumer.observability.metrics import Metrics
from consumer.records.pace import Pace
from consumer.records.reader import Content, LoadDetector, Outcome, RecordReader, outcomes_of
from consumer.service.window import Window
from consumer.settings import ServiceSettings
from telescope.cli.allocator import release_freed_memory
from telescope.errors import CancelledError
from telescope.monitor import BatchReport, Monitor

log = structlog.get_logger()


class Judged(NamedTuple):
    window: Window
    outcomes: list[Outcome]


class DetectorFailedError(Exception):
    """The detector raised. No text can make it do so: the device is broken."""


class ScoringThread(Monitor):
    def __init__(
        self, settings: ServiceSettings, load: LoadDetector, health: Health, metrics: Metrics
    ) -> None:
        """Blocks while the models load."""
        self._settings = settings
        self._load = load
        self._health = health
        self._metrics = metrics
        self._thread = ThreadPoolExecutor(1, "scoring")
        self._job: Future[Judged | None] | None = None
        self._window: Window | None = None
        self.pace = Pace(settings.window_size, target_seconds=settings.drain_seconds / 4)
        # On the thread that will use them, or the model library starts a second set of workers.
        self._thread.submit(self._load_profile).result()

    @property
    def busy(self) -> bool:
        return self._job is not None

    def start(self, window: Window, contents: Sequence[Content] | None = None) -> None:
        """`contents` are those of the window's records, if the caller has read them."""
        if contents is None:
            contents = list(map(RecordReader(self._settings).read, window.records))
        self._metrics.stage.labels("waiting").observe(window.waited_seconds)
        self._job = self._thread.submit(self._judge, window, contents)

    def start_reload(self) -> None:
        self._job = self._thread.submit(self._reload)

    def collect(self, wait_seconds: float) -> Judged | None:
        """The window, if it is done within the wait. Raises DetectorFailedError."""
        if self._job is None or not wait([self._job], wait_seconds).done:
            return None
        job, self._job = self._job, None
        return job.result()

    def close(self) -> None:
        self._thread.shutdown(wait=False)

    def tokenised(self, texts: int, seconds: float) -> None:
        self._metrics.stage.labels("tokenising").observe(seconds)
        self._moved()

    def scored(self, batch: BatchReport) -> None:
        self._metrics.count_batch(batch)
        if self._window is not None:
            self.pace.count_batch(batch)
        self._moved()

    def out_of_memory(self, tokens: int) -> None:
        self._metrics.out_of_memory.inc()
        self._moved()

    def should_stop(self) -> bool:
        """A window whose lease has ended will not be delivered."""
        return self._window is not None and self._window.lease.ended

    def _moved(self) -> None:
        if self._window is not None:
            self._health.scorer_moved()

    def _judge(self, window: Window, contents: Sequence[Content]) -> Judged | None:
        self._window = window
        self._health.scorer_moved()
        started = time.monotonic()
        try:
            outcomes = outcomes_of(window.records, contents, self._detector)
            self.pace.judged(outcomes, time.monotonic() - started)
            return Judged(window, outcomes)
        except CancelledError:
            return None
        except Exception as error:
            raise DetectorFailedError from error
        finally:
            self._window = None
            self._health.scorer_rests()

    def _load_profile(self) -> None:
        self._detector = self._load(self._settings, self)
        self._metrics.profile.info({"profile": self._detector.name})
        log.info("profile_loaded", profile=self._detector.name)

    def _reload(self) -> None:
        self._health.scorer_moved()
        try:
            self._load_profile()
            self._metrics.reloads.labels("loaded").inc()
        except Exception as error:  # whatever is wrong with the new profile, the old one works
            self._metrics.reloads.labels("refused").inc()
            log.error("profile_refused", error=str(error), keeping=self._detector.name)
        finally:
            release_freed_memory()  # of the old models, or of those that were refused
            self._health.scorer_rests()
