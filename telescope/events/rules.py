"""Tells what an event is: a new post, an edit, a deletion, an erasure, or none of these."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, Self

from telescope.errors import UserError
from telescope.events.paths import compiled, search
from telescope.settings import PREFIX, Settings


class EventKind(Enum):
    PASSED_OVER = auto()
    ERASURE = auto()  # of an account
    DELETION = auto()
    EDIT = auto()
    POST = auto()


@dataclass(frozen=True)
class EventRules:
    """JMESPath conditions. With none, every event is a new post."""

    filter: str | None = None
    delete_when: str | None = None
    edit_when: str | None = None
    erase_when: str | None = None

    def __post_init__(self) -> None:
        for name, condition in vars(self).items():
            try:
                compiled(condition or "@")
            except UserError as error:
                raise UserError(
                    f"{PREFIX}{name.upper()} is not valid. {error} A condition looks like"
                    " kind == 'post'."
                ) from None

    @classmethod
    def from_settings(cls, settings: Settings) -> Self:
        return cls(settings.filter, settings.delete_when, settings.edit_when, settings.erase_when)

    def kind_of(self, event: Any) -> EventKind:
        """Raises BadRecordError from `from_json`: a broken event may be a post all the same."""
        if self.filter and not _holds(self.filter, event):
            return EventKind.PASSED_OVER
        if self.erase_when and _holds(self.erase_when, event):
            return EventKind.ERASURE
        if self.delete_when and _holds(self.delete_when, event):
            return EventKind.DELETION
        if self.edit_when and _holds(self.edit_when, event):
            return EventKind.EDIT
        return EventKind.POST


def _holds(condition: str, event: Any) -> bool:
    """In JMESPath, 0 is true."""
    value = search(compiled(condition), event)
    return value is not False and value not in (None, "", [], {})
