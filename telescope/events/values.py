"""Finds the values in an event by their paths."""

import json
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from telescope.errors import BadRecordError
from telescope.events.paths import compiled, finds_blank, search
from telescope.events.times import parse_time


@dataclass(frozen=True, slots=True)
class EventValues:
    """Decoded JSON. A source with other ways to name or write a value overrides the methods."""

    values: Any

    def get(self, path: str) -> Any:
        try:
            return search(compiled(path), self.values)
        except BadRecordError:
            return None

    def get_string(self, path: str) -> str | None:
        """An id, a name or the like. None if it is absent or empty."""
        value = self.get(path)
        return (value or None) if isinstance(value, str | None) else json.dumps(value, default=str)

    def get_time(self, path: str) -> datetime | None:
        """Raises ValueError."""
        return parse_time(self.get(path))

    def get_text(self, path: str) -> Any:
        """None only if the field is absent: a null is an empty text. Raises BadRecordError."""
        text = search(compiled(path), self.values)
        if text is None and finds_blank(compiled(path), self.values):
            return ""
        return joined(text, path)


def joined(text: Any, path: str) -> Any:
    """Telegram gives a text that has a link or a style as a list of pieces."""
    if not isinstance(text, list) or "[]" in path or "[*]" in path:  # those are of many posts
        return text
    pieces: list[Any] = [each.get("text") if isinstance(each, dict) else each for each in text]
    return "".join(pieces) if all(isinstance(piece, str) for piece in pieces) else text
