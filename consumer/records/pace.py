"""Sizes windows by how fast the scorer has been, so that one setting suits a CPU and a GPU."""

FIRST_RECORDS = 32
FEWEST_RECORDS = 8


class Pace:
    """A window is what a shutdown waits for and a rebalance throws away, so it is kept short."""

    def __init__(self, window_size: int, target_seconds: float) -> None:
        self._window_size = window_size
        self._target_seconds = target_seconds
        self.records = min(window_size, FIRST_RECORDS)

    def scored(self, records: int, seconds: float) -> None:
        if records:
            fitting = int(self._target_seconds * records / max(seconds, 1e-9))
            # At most double: a window of very short posts says little about the next.
            wanted = max(FEWEST_RECORDS, min(fitting, 2 * self.records))
            self.records = min(self._window_size, wanted)
