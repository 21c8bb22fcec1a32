"""Whether the service is ready for work, and whether it is stuck."""

import time
from collections.abc import Callable


class Health:
    """Written by the loop, the scoring thread and the broker probe; read by the HTTP server."""

    def __init__(self, stall_seconds: float, clock: Callable[[], float] = time.monotonic) -> None:
        self._stall_seconds = stall_seconds
        self._clock = clock
        self._loop_turned_at: float | None = None
        self._scorer_moved_at: float | None = None
        self.broker_reached = False
        self.registry_reached = True
        self.stopping = False

    def loop_turned(self) -> None:
        self._loop_turned_at = self._clock()

    def scorer_moved(self) -> None:
        self._scorer_moved_at = self._clock()

    def scorer_rests(self) -> None:
        self._scorer_moved_at = None

    def probed_broker(self, reached: bool) -> None:
        self.broker_reached = reached
        if not reached and self._loop_turned_at is not None:
            self.loop_turned()  # it is waiting for the broker, which a restart would not help

    def scorer_stalled_seconds(self) -> float:
        return self._since(self._scorer_moved_at)

    def why_unhealthy(self) -> str | None:
        for part, moved_at in (("scorer", self._scorer_moved_at), ("loop", self._loop_turned_at)):
            if (seconds := self._since(moved_at)) > self._stall_seconds:
                return f"the {part} has been stuck for {seconds:.0f} seconds"
        return None

    def why_not_ready(self) -> str | None:
        if self.stopping:
            return "stopping"
        if self._loop_turned_at is None:
            return "the models are loading"
        if not self.registry_reached:
            return "the Schema Registry is not reached"
        return self.why_unhealthy() if self.broker_reached else "the broker is not reached"

    def _since(self, moment: float | None) -> float:
        return 0 if moment is None else self._clock() - moment
