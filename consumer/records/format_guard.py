"""Stops the service when it is reading its topic wrongly, before the topic is drained."""

import hashlib
import json
from collections import Counter, deque
from collections.abc import Iterable

from consumer.records.dead_letter import Cause, DeadLetter
from consumer.records.reader import Content, Edit
from consumer.settings import ServiceSettings
from telescope.errors import UserError
from telescope.post import Post
from telescope.verdict import Verdict

FEWEST_RECORDS = 20  # under a first window, so that a restart drains nothing
MOST_RECORDS = 1000
RECORDS_PER_POST = 20  # one post in this many records, or fewer, points at a wrong setting

_SETTING_OF_CAUSE: dict[Cause, str] = {
    "missing_text": "TEXT_FIELD",
    "text_not_string": "TEXT_FIELD",
    "invalid_json": "INPUT_FORMAT",
    "invalid_utf8": "INPUT_TOPIC",
    "not_framed": "INPUT_FORMAT",
    "unknown_schema": "SCHEMA_REGISTRY_URL",
    "schema_mismatch": "SCHEMA_REGISTRY_URL",
}


def format_digest(settings: ServiceSettings) -> str:
    """Of the settings that decide whether a record holds a post. It is kept in commit metadata."""
    url = settings.schema_registry_url.get_secret_value() if settings.schema_registry_url else ""
    reading = [sorted(settings.input_topic), settings.input_format, url.rpartition("@")[2]]
    reading += [settings.text_field, settings.filter or "", settings.delete_when or ""]
    return f"format:{hashlib.sha256(json.dumps(reading).encode()).hexdigest()[:16]}"


class FormatGuard:
    """Settings are `proven` once they have read posts. From then on, posters cannot stop it.

    `problem` says what is wrong for as long as nearly all of the recent records hold no post.
    """

    def __init__(self) -> None:
        self._recent: deque[Cause | None] = deque(maxlen=MOST_RECORDS)
        self._details: dict[Cause, str] = {}
        self.proven = False
        self.problem: str | None = None

    def check(self, results: Iterable[Content | Verdict], stop: bool = True) -> None:
        """With `stop`, raises UserError if there is a problem and the settings are not proven."""
        for result in results:
            if isinstance(result, DeadLetter) and result.cause in _SETTING_OF_CAUSE:
                self._recent.append(result.cause)
                self._details[result.cause] = result.detail
            elif isinstance(result, Post | Verdict) and not isinstance(result, Edit):
                self._recent.append(None)  # an edit needs no text, so it proves nothing
        causes = Counter(filter(None, self._recent))
        seen = len(self._recent)
        too_few_posts = seen - causes.total() <= max(seen, FEWEST_RECORDS) // RECORDS_PER_POST
        self.proven = self.proven or not too_few_posts
        self.problem = None
        if too_few_posts and seen >= FEWEST_RECORDS:
            [(cause, _)] = causes.most_common(1)
            self.problem = (
                f"{causes.total()} of the last {seen} records hold no post: {self._details[cause]}."
            )
            if stop and not self.proven:
                raise UserError(
                    f"{self.problem} Correct TELESCOPE_{_SETTING_OF_CAUSE[cause]}, pass over other"
                    " events with TELESCOPE_FILTER, or set TELESCOPE_STOP_ON_WRONG_FORMAT=false to"
                    " treat them all as bad records."
                )
