"""Whether a process is ready for work, and whether it is stuck."""

import time
from collections.abc import Callable

_FAILURES_OF_A_BROKEN_DEVICE = 3


class Health:
    """Written by the loop, the scoring thread and the broker probe; read by the HTTP server."""

    def __init__(self, stall_seconds: float, clock: Callable[[], float] = time.monotonic) -> None:
        self._stall_seconds = stall_seconds
        self._clock = clock
        self._loop_turned_at: float | None = None
        self._scorer_moved_at: float | None = None
        self._broker_lost = False  # never, in a process that has none
        self.broker_reached = False
        self.registry_reached = True
        self.scorer_failures = 0  # in a row
        self.started = self.stopping = False

    def loop_turned(self) -> None:
        self._loop_turned_at = self._clock()

    def scorer_moved(self) -> None:
        self._scorer_moved_at = self._clock()

    def scorer_rests(self) -> None:
        self._scorer_moved_at = None

    def probed_broker(self, reached: bool) -> None:
        self.broker_reached, self._broker_lost = reached, not reached
        if not reached and self._loop_turned_at is not None:
            self.loop_turned()  # it is waiting for the broker, which a restart would not help

    def scorer_stalled_seconds(self) -> float:
        return self._since(self._scorer_moved_at)

    def why_unhealthy(self) -> str | None:
        if self.scorer_failures >= _FAILURES_OF_A_BROKEN_DEVICE:
            return f"the detector has failed {self.scorer_failures} times in a row"
        return self._why_stuck()

    def why_not_ready(self) -> str | None:
        """A detector that failed stays ready: only later work can show that it is well."""
        if self.stopping:
            return "stopping"
        if not self.started:
            return "the models are loading"
        if not self.registry_reached:
            return "the Schema Registry is not reached"
        return "the broker is not reached" if self._broker_lost else self._why_stuck()

    def _why_stuck(self) -> str | None:
        for part, moved_at in (("scorer", self._scorer_moved_at), ("loop", self._loop_turned_at)):
            if (seconds := self._since(moved_at)) > self._stall_seconds:
                return f"the {part} has been stuck for {seconds:.0f} seconds"
        return None

    def _since(self, moment: float | None) -> float:
        return 0 if moment is None else self._clock() - moment
