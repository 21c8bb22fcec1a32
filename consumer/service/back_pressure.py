"""Slows the service down when Kafka takes its messages slowly, as it does under a quota."""

_LONGEST_TIMEOUT_SECONDS = 80  # the loop waits this long, and must not seem stuck


class BackPressure:
    """A failed delivery gives the next window fewer records, and more time. Reads no clock."""

    def __init__(self, window_size: int, timeout_seconds: float) -> None:
        self._window_size = window_size
        self._usual_timeout = timeout_seconds
        self.records = window_size
        self.timeout_seconds = timeout_seconds

    def failed(self, records: int) -> None:
        self.records = max(1, min(records, self.records) // 4)
        longest = max(self._usual_timeout, _LONGEST_TIMEOUT_SECONDS)
        self.timeout_seconds = min(2 * self.timeout_seconds, longest)

    def delivered(self, records: int, seconds: float) -> None:
        self.timeout_seconds = self._usual_timeout
        if seconds > self._usual_timeout / 2:
            self.records = max(1, min(records, self.records) // 2)
        elif seconds < self._usual_timeout / 4:
            self.records = min(self._window_size, self.records + self.records // 4 + 1)
