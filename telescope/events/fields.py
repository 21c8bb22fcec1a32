"""Picks a post out of a decoded record or a row of a file."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Self

from telescope.errors import BadRecordError
from telescope.events.languages import language_in
from telescope.events.paths import compiled, search
from telescope.events.rows import Row, Warn, shown
from telescope.events.times import AmbiguousDateError, parse_time
from telescope.post import Post
from telescope.settings import Settings
from telescope.verdict import Source


@dataclass(frozen=True)
class PostFields:
    """Where each part of a post is: a JMESPath or, in a `Row`, also a column's name."""

    text: str = "text"
    id: str = "id"
    language: str | None = None
    keep: Sequence[str] = ()
    author: str | None = None
    time: str | None = None

    @classmethod
    def from_settings(cls, settings: Settings) -> Self:
        return cls(
            settings.text_field,
            settings.id_field,
            settings.language_field,
            settings.keep_fields,
            settings.author_field,
            settings.time_field,
        )

    @property
    def named(self) -> list[str]:
        """The fields beside the text that the user asked for."""
        own_id = None if self.id == PostFields.id else self.id
        return list(filter(None, [own_id, self.language, self.author, self.time, *self.keep]))

    def for_records(self) -> Self:
        """Raises UserError unless each field is JMESPath, as it must be outside a `Row`."""
        for path in (self.text, *self.named):
            compiled(path)
        return self

    def id_of(self, record: Any) -> str | None:
        return _name_at(self.id, record)

    def extract(
        self,
        record: Any,
        fallback_id: str,
        source: Source | None = None,
        *,
        fallback_time: datetime | None = None,
        is_edit: bool = False,
        warn: Warn = lambda field, problem: None,
    ) -> Post:
        """Raises BadRecordError: `missing_text`, `text_not_string`, or that of `from_json`.

        No other field costs the post: `warn` hears of a time or a language that cannot be read.
        An edit that leaves no text gives an empty post, whose verdict replaces the earlier one.
        """
        is_row = isinstance(record, Row)
        text = record.get(self.text) if is_row else search(compiled(self.text), record)
        if text is None and not is_edit:
            raise BadRecordError("missing_text", f"there is no field {self.text!r}")
        if not isinstance(text, str | None):
            raise BadRecordError("text_not_string", f"the field {self.text!r} is not a string")
        return Post(
            text=text or "",
            id=self.id_of(record) or fallback_id,
            language=language_in(_value_at(self.language, record), warn),
            source=source,
            fields={name: _value_at(name, record) for name in self.keep},
            author=_name_at(self.author, record),
            time=_time_in(_value_at(self.time, record), warn) or fallback_time,
        )


def _value_at(path: str | None, record: Any) -> Any:
    if not path:
        return None
    try:
        return record.get(path) if isinstance(record, Row) else search(compiled(path), record)
    except BadRecordError:
        return None


def _name_at(path: str | None, record: Any) -> str | None:
    if path and isinstance(record, Row):
        return record.get_string(path)
    value = _value_at(path, record)
    return (value or None) if isinstance(value, str | None) else json.dumps(value, default=str)


def _time_in(value: Any, warn: Warn) -> datetime | None:
    if value is None or not str(value).strip():
        return None
    try:
        return parse_time(value)
    except AmbiguousDateError:
        problem = "may have its day or its month first"
    except ValueError:
        problem = "cannot be read"
    warn("time", f"the time {shown(value)} {problem}, and is not used; write 2024-03-25T18:30:00Z")
    return None
