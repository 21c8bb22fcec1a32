"""Owns the detector: scores the queue's calls in groups, on one thread, and reloads between."""

import asyncio
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from time import monotonic
from typing import Any, TypeVar

import structlog

from consumer.api.calls import Call, CallQueue
from consumer.api.metrics import ApiMetrics
from consumer.api.refusals import RefusedError
from consumer.api.settings import ApiSettings
from consumer.observability.health import Health
from telescope.cli.allocator import release_freed_memory
from telescope.detector import Detector
from telescope.errors import CancelledError
from telescope.monitor import BatchReport, Monitor

log = structlog.get_logger()

LoadDetector = Callable[[ApiSettings, Monitor], Detector]
Result = TypeVar("Result")

_FAILURES_OF_A_BROKEN_DEVICE = 3  # in a row


class Worker(Monitor):
    """Its coroutines run on the event loop, and the methods of `Monitor` on its thread."""

    def __init__(self, settings: ApiSettings, load: LoadDetector) -> None:
        self._settings = settings
        self._load = load
        self._health = Health(settings.stall_seconds)
        self._thread = ThreadPoolExecutor(1, "scoring")
        self._group: list[Call] = []
        self._reload_asked = False
        self._failures = 0
        self.loaded = False
        self.queue = CallQueue(settings.api_queue_posts)
        self.metrics = ApiMetrics(settings)
        self.metrics.stalled.set_function(self._health.scorer_stalled_seconds)
        self.metrics.queue_posts.set_function(lambda: self.queue.posts)

    async def run(self) -> None:
        """Until it is cancelled. Raises whatever stops the first profile from loading."""
        # On the thread that will use them, or the model library starts a second set of workers.
        await asyncio.wrap_future(self._thread.submit(self._load_profile))
        self.loaded = True
        while True:
            self.queue.changed.clear()
            if self._reload_asked:
                self._reload_asked = False
                await self._on_thread(self._reload)
            elif group := await self._next_group():
                await self._answer(group)
            elif not self._reload_asked:
                await self.queue.changed.wait()

    def ask_to_reload(self) -> None:
        self._reload_asked = True
        self.queue.changed.set()

    def why_unhealthy(self) -> str | None:
        if self._failures >= _FAILURES_OF_A_BROKEN_DEVICE:
            return f"the detector has failed {self._failures} times in a row"
        return self._health.why_unhealthy()

    def why_not_ready(self) -> str | None:
        """A detector that failed stays ready: only a later request can show that it works."""
        return self._health.why_unhealthy() if self.loaded else "the models are loading"

    def tokenised(self, texts: int, seconds: float) -> None:
        self.metrics.stage.labels("tokenising").observe(seconds)
        self._moved()

    def scored(self, batch: BatchReport) -> None:
        self.metrics.count_batch(batch)
        self._moved()

    def out_of_memory(self, tokens: int) -> None:
        self.metrics.out_of_memory.inc()

    def should_stop(self) -> bool:
        """Once half of the group's text has no caller. The rest then starts again, from the
        results that the detector remembers, so all the restarts cost less than the first try."""
        group = self._group
        gone = sum(call.characters for call in group if call.answer.done())
        return gone > 0 and 2 * gone >= sum(call.characters for call in group)

    def _moved(self) -> None:
        if self.loaded:
            self._health.scorer_moved()

    async def _next_group(self) -> list[Call]:
        """Callers who were just answered ask again within moments, and may still join."""
        group, has_room = self.queue.next_group(self._settings.window_size)
        if group and has_room:
            await asyncio.sleep(self._settings.batch_wait_ms / 1000)
            group, _ = self.queue.next_group(self._settings.window_size)
        return group

    async def _answer(self, group: list[Call]) -> None:
        self.metrics.stage.labels("waiting").observe(monotonic() - group[0].arrived_at)
        try:
            results = await self._on_thread(lambda: self._judge(group))
        except CancelledError:
            return  # the calls that still have a caller are first in the queue
        except Exception as error:
            await self._answer_failure(group, error)
        else:
            self._failures = 0
            for call, result in zip(group, results, strict=True):
                call.resolve(result)

    async def _answer_failure(self, group: list[Call], error: Exception) -> None:
        """Each call is tried alone, so that one caller's post cannot fail another's request."""
        if len(group) > 1:
            for call in group:
                if not call.answer.done():
                    await self._answer([call])
            return
        self._failures += 1
        # An exception's message may quote a post, so only its type and its frames are logged.
        frames = "".join(traceback.format_tb(error.__traceback__))
        log.error("scorer_failed", error=type(error).__name__, traceback=frames)
        group[0].resolve(RefusedError("detector_failed", "The detector failed. See the log."))

    async def _on_thread(self, work: Callable[[], Result]) -> Result:
        self._health.scorer_moved()
        try:
            return await asyncio.wrap_future(self._thread.submit(work))
        finally:
            self._health.scorer_rests()

    def _judge(self, group: list[Call]) -> list[Any]:
        self._group = group
        try:
            if group[0].explain:
                return [self._detector.explain(group[0].posts[0])]
            verdicts = iter(self._detector.detect([post for call in group for post in call.posts]))
            return [list(islice(verdicts, len(call.posts))) for call in group]
        finally:
            self._group = []

    def _load_profile(self) -> None:
        self._detector = self._load(self._settings, self)
        self.metrics.profile.info({"profile": self._detector.name})
        log.info("profile_loaded", profile=self._detector.name)

    def _reload(self) -> None:
        try:
            self._load_profile()
            self.metrics.reloads.labels("loaded").inc()
        except Exception as error:  # whatever is wrong with the new profile, the old one works
            self.metrics.reloads.labels("refused").inc()
            log.error("profile_refused", error=str(error), keeping=self._detector.name)
        release_freed_memory()
