"""Reads an event as what it is: a post, an edit, a deletion, an erasure, or none of these."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Self

from telescope.accounts import AccountReset
from telescope.errors import BadRecordError, UserError, shown
from telescope.events.fields import PostFields
from telescope.events.languages import language_in
from telescope.events.rules import EventKind, EventRules
from telescope.events.times import AmbiguousDateError, unless_future
from telescope.events.values import EventValues
from telescope.post import Post
from telescope.settings import PREFIX, Settings
from telescope.verdict import Deletion, Source

Warn = Callable[[str, str], None]  # takes a part of the post, such as "time", and its problem


@dataclass(frozen=True, slots=True)
class Edit(Post):
    """A post's new text, which may be empty. Its verdict replaces the earlier one."""


@dataclass(frozen=True)
class PassedOver:
    """An event that needs no verdict."""


@dataclass(frozen=True)
class EventReader:
    fields: PostFields
    rules: EventRules

    def __post_init__(self) -> None:
        if self.rules.erase_when and not self.fields.author:
            raise UserError(
                f"{PREFIX}ERASE_WHEN needs to know whose account an event deletes. Set"
                f" {PREFIX}AUTHOR_FIELD."
            )

    @classmethod
    def from_settings(cls, settings: Settings) -> Self:
        """For JSON events. Raises UserError unless each field and condition is JMESPath."""
        return cls(PostFields.from_settings(settings).checked(), EventRules.from_settings(settings))

    def read(
        self,
        event: Any,
        fallback_id: str,
        source: Source | None = None,
        *,
        received: datetime | None = None,
        warn: Warn = lambda part, problem: None,
    ) -> Post | Deletion | AccountReset | PassedOver:
        """`received` is when a stream got the event. It stands in for a missing or later time.

        A text that is null is an empty one. No other field costs the post: `warn` hears of a time
        or a language that cannot be read. Raises BadRecordError: `missing_text`,
        `text_not_string`, `missing_id`, `missing_author`, or that of `from_json`.
        """
        kind, values = self.rules.kind_of(event), EventValues(event)
        return self.read_as(kind, values, fallback_id, source, received=received, warn=warn)

    def read_as(
        self,
        kind: EventKind,
        event: EventValues,
        fallback_id: str,
        source: Source | None = None,
        *,
        received: datetime | None = None,
        warn: Warn,
    ) -> Post | Deletion | AccountReset | PassedOver:
        """For a caller that has applied the rules itself."""
        fields, received = self.fields, unless_future(received)
        if kind is EventKind.PASSED_OVER:
            return PassedOver()
        if kind is EventKind.DELETION:
            if deleted := event.get_string(fields.id):
                return Deletion(id=deleted)
            raise BadRecordError("missing_id", f"it is a deletion with no {fields.id!r}")
        author = event.get_string(fields.author) if fields.author else None
        if kind is EventKind.ERASURE:
            if not author:
                problem = f"it is an account's deletion with no {fields.author!r}"
                raise BadRecordError("missing_author", problem)
            # Not the event's own time, which may be when the account was made.
            return AccountReset(author=author, reset="erase", until=received or datetime.now(UTC))
        text = event.get_text(fields.text)
        if text is None and kind is EventKind.POST:
            raise BadRecordError("missing_text", f"there is no field {fields.text!r}")
        if not isinstance(text, str | None):
            raise BadRecordError("text_not_string", f"the field {fields.text!r} is not a string")
        return (Edit if kind is EventKind.EDIT else Post)(
            text=text or "",
            id=event.get_string(fields.id) or fallback_id,
            language=language_in(event.get(fields.language), warn) if fields.language else None,
            source=source,
            fields={name: event.get(name) for name in fields.keep},
            author=author,
            time=min(filter(None, [self._time_in(event, warn), received]), default=None),
        )

    def _time_in(self, event: EventValues, warn: Warn) -> datetime | None:
        if not (path := self.fields.time):
            return None
        try:
            time = event.get_time(path)
        except AmbiguousDateError:
            problem = "may have its day or its month first"
        except ValueError:
            problem = "cannot be read"
        else:
            if time == unless_future(time):
                return time
            warn("time", f"the time {shown(event.get(path))} is in the future, and is not used")
            return None
        advice = "and is not used; write 2024-03-25T18:30:00Z"
        warn("time", f"the time {shown(event.get(path))} {problem}, {advice}")
        return None
