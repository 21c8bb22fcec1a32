"""Stops the service when it is reading its topic wrongly, before the topic is drained."""

from collections import Counter, deque
from collections.abc import Iterable

from consumer.records.dead_letter import Cause, DeadLetter
from telescope.errors import UserError
from telescope.post import Post
from telescope.verdict import Verdict

FEWEST_RECORDS = 20  # under a first window, so that a restart drains nothing
# Long, so that a burst of posts with no text does not stop a service that has been working.
MOST_RECORDS = 1000
BAD_SHARE = 0.95

_SETTING_OF_CAUSE: dict[Cause, str] = {
    "missing_text": "TEXT_FIELD",
    "text_not_string": "TEXT_FIELD",
    "invalid_json": "INPUT_FORMAT",
    "invalid_utf8": "INPUT_TOPIC",
}


class FormatGuard:
    def __init__(self) -> None:
        self._recent: deque[Cause | None] = deque(maxlen=MOST_RECORDS)

    def check(self, results: Iterable[Post | Verdict | DeadLetter | None]) -> None:
        """Raises UserError if nearly all of the recent records, these among them, hold no text."""
        details = {}
        for result in results:
            if isinstance(result, DeadLetter) and result.cause in _SETTING_OF_CAUSE:
                self._recent.append(result.cause)
                details[result.cause] = result.detail
            elif result is not None:
                self._recent.append(None)
        if not details or len(self._recent) < FEWEST_RECORDS:
            return
        causes = Counter(cause for cause in self._recent if cause)
        if causes.total() >= BAD_SHARE * len(self._recent):
            cause = max(details, key=causes.__getitem__)
            raise UserError(
                f"{causes.total()} of the last {len(self._recent)} records hold no post:"
                f" {details[cause]}. Correct TELESCOPE_{_SETTING_OF_CAUSE[cause]}, or set"
                " TELESCOPE_STOP_ON_WRONG_FORMAT=false to treat them all as bad records."
            )
