"""The host of the detector: loads it, reloads it, watches it for stalls, and shares its batches."""

import math
import traceback
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import TypeVar

import structlog

from consumer.observability.detector_metrics import DetectorMetrics
from consumer.observability.health import Health
from telescope.cli.allocator import release_freed_memory
from telescope.detector import Detector
from telescope.errors import CancelledError, UserError
from telescope.monitor import BatchReport, Monitor
from telescope.post import Post
from telescope.scoring.gathering import Gatherer
from telescope.verdict import Verdict

log = structlog.get_logger()

LoadDetector = Callable[[Monitor], Detector]
Result = TypeVar("Result")


class DetectorFailedError(Exception):
    """The detector raised, and the host has logged it. No text should: the device is broken."""


class DetectorHost(Monitor):
    """No method blocks, and any thread may call one.

    The detector loads and runs on one thread, or the model library starts a second set of workers.
    """

    def __init__(
        self,
        load: LoadDetector,
        health: Health | None = None,
        metrics: DetectorMetrics | None = None,
        *,
        most_posts: float = math.inf,
        wait_seconds: float = 0,
    ) -> None:
        """`most_posts` and `wait_seconds` are those of the rounds that `detect`'s callers share."""
        self._load = load
        self._health = health or Health(math.inf)
        self._metrics = metrics or DetectorMetrics()
        self._metrics.stalled.set_function(self._health.scorer_stalled_seconds)
        self._gatherer = Gatherer(
            lambda posts: self._watched(lambda detector: detector.detect(posts)),
            most_posts=most_posts,
            wait_seconds=wait_seconds,
            waited=self._metrics.stage.labels("waiting").observe,
        )
        self._on_batch: Callable[[BatchReport], None] | None = None
        self.loaded = False

    def load(self) -> Future[None]:
        """Call it once, first. The future raises whatever stops the profile from loading."""
        return self._gatherer.run_next(self._load_profile)

    def reload(self) -> Future[None]:
        """After the work in hand. A profile that does not load is logged, and the old one stays."""
        return self._gatherer.run_next(self._reload)

    def detect(self, posts: Sequence[Post]) -> Future[list[Verdict]]:
        """In batches shared with other callers. The future may raise DetectorFailedError."""
        return self._gatherer.submit(posts)

    def run(
        self,
        job: Callable[[Detector], Result],
        is_wanted: Callable[[], bool] = lambda: True,
        on_batch: Callable[[BatchReport], None] | None = None,
    ) -> Future[Result]:
        """A job that has the detector to itself. The future may raise DetectorFailedError.

        Once `is_wanted` is false, the job stops before its next batch and the future is cancelled.
        A job that is paused for a caller of `detect` is called again.
        """

        def reporting() -> Result:
            self._on_batch = on_batch
            try:
                return self._watched(job)
            finally:
                self._on_batch = None

        return self._gatherer.run(reporting, is_wanted)

    def close(self) -> None:
        """Cancels all that is unfinished."""
        self._gatherer.close()

    def tokenised(self, texts: int, seconds: float) -> None:
        self._metrics.stage.labels("tokenising").observe(seconds)
        self._moved()

    def scored(self, batch: BatchReport) -> None:
        self._metrics.count_batch(batch)
        self._gatherer.scored(batch)
        if self._on_batch:
            self._on_batch(batch)
        self._moved()

    def out_of_memory(self, tokens: int) -> None:
        self._metrics.out_of_memory.inc()
        self._moved()

    def should_stop(self) -> bool:
        return self._gatherer.should_stop()

    def _moved(self) -> None:
        if self.loaded:
            self._health.scorer_moved()

    def _watched(self, job: Callable[[Detector], Result]) -> Result:
        self._health.scorer_moved()
        try:
            result = job(self._detector)
        except (CancelledError, UserError):
            raise
        except Exception as error:
            self._health.scorer_failures += 1
            # An exception's message may quote a post, so only its type and its frames are logged.
            frames = "".join(traceback.format_tb(error.__traceback__))
            log.error("scorer_failed", error=type(error).__name__, traceback=frames)
            raise DetectorFailedError(type(error).__name__) from None
        finally:
            self._health.scorer_rests()
        self._health.scorer_failures = 0
        return result

    def _load_profile(self) -> None:
        self._detector = self._load(self)
        self._metrics.profile.info({"profile": self._detector.name})
        self.loaded = True
        log.info("profile_loaded", profile=self._detector.name)

    def _reload(self) -> None:
        if not self.loaded:
            return
        self._health.scorer_moved()
        try:
            self._load_profile()
            self._metrics.reloads.labels("loaded").inc()
        except Exception as error:  # whatever is wrong with the new profile, the old one works
            self._metrics.reloads.labels("refused").inc()
            log.error("profile_refused", error=str(error), keeping=self._detector.name)
        release_freed_memory()  # of the old models, or of those that were refused
        self._health.scorer_rests()
