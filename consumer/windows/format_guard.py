"""Stops the service when it is reading its topic wrongly, before the topic is drained."""

import hashlib
import json
from collections import Counter, deque
from collections.abc import Iterable

from consumer.records.dead_letter import Cause, DeadLetter
from consumer.records.outcome import Content
from consumer.settings import ServiceSettings
from telescope.errors import UserError
from telescope.events.reader import Edit
from telescope.post import Post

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

    def __init__(self, stops: bool = True) -> None:
        self._stops = stops
        self._recent: deque[Cause | None] = deque(maxlen=MOST_RECORDS)
        self._details: dict[Cause, str] = {}
        self.proven = False
        self.problem: str | None = None

    def check(self, contents: Iterable[Content]) -> None:
        """If it `stops`, raises UserError at a problem with settings that are not proven."""
        for content in contents:
            if isinstance(content, DeadLetter) and content.cause in _SETTING_OF_CAUSE:
                self._recent.append(content.cause)
                self._details[content.cause] = content.detail
            elif isinstance(content, Post) and not isinstance(content, Edit):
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
            if self._stops and not self.proven:
                raise UserError(
                    f"{self.problem} Correct TELESCOPE_{_SETTING_OF_CAUSE[cause]}, pass over other"
                    " events with TELESCOPE_FILTER, or set TELESCOPE_STOP_ON_WRONG_FORMAT=false to"
                    " treat them all as bad records."
                )
