"""Warns once of each setting that the records suggest is wrong."""

from collections.abc import Callable

EVENTS_BEFORE_WARNING = 100


class SettingAdvice:
    """No warning quotes a record, because it goes to the log."""

    def __init__(self, warn: Callable[[str], None]) -> None:
        self._warn = warn
        self._warned: set[str] = set()
        self._misses = {"FILTER": 0, "TEXT_FIELD": 0}  # a setting leaves at its first match

    def count(self, setting: str, matched: bool) -> None:
        """Whether FILTER let an event through, or TEXT_FIELD found a text in it."""
        if matched:
            self._misses.pop(setting, None)
        elif setting in self._misses:
            self._misses[setting] += 1
            if self._misses[setting] == EVENTS_BEFORE_WARNING:
                self._matched_nothing(setting)

    def unusable(self, field: str, place: str) -> None:
        setting = f"{field.upper()}_FIELD"
        self._warn_once(setting, f"gives no usable {field} in {place}")

    def finish(self) -> None:
        """At the end of a range, which may have had too few events for a warning."""
        for setting, misses in self._misses.items():
            if misses:
                self._matched_nothing(setting)

    def _matched_nothing(self, setting: str) -> None:
        self._warn_once(setting, f"matched none of the first {self._misses[setting]:,} events")

    def _warn_once(self, setting: str, problem: str) -> None:
        if setting not in self._warned:
            self._warned.add(setting)
            self._warn(
                f"TELESCOPE_{setting} {problem}. Check it against one of the topic's records."
            )
