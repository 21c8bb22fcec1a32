"""Where the parts of a post are in an event."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from telescope.events.paths import compiled
from telescope.settings import Settings


@dataclass(frozen=True)
class PostFields:
    """Each is a JMESPath or, where a source has columns, also a column's name."""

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

    def checked(self) -> Self:
        """Raises UserError unless each field is JMESPath."""
        for path in (self.text, self.id, *self.named):
            compiled(path)
        return self
