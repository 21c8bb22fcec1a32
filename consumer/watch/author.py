"""What `watch` stores of an author."""

from dataclasses import dataclass, field
from typing import Self

from pydantic_core import from_json, to_json

from telescope.accounts.history import EXPIRY_MS, History
from telescope.verdict import Label

# Stored values start with their version, so that a later release can tell them from its own.
VERSION = 2


@dataclass(slots=True)
class Author:
    name: str | None = None  # kept only while a verdict is published under it
    published: Label | None = None
    expires: int = 0  # in milliseconds
    suspect: bool = False  # whether the review desk was last told so
    history: History = field(default_factory=History)

    def seen(self, time: int) -> None:
        """An author who was cleared for some time to come must stay so, however idle."""
        self.expires = max(self.expires, max(time, self.history.closed_until) + EXPIRY_MS)

    def to_bytes(self) -> bytes:
        name = self.name if self.published else None
        head = to_json([VERSION, self.published, name, self.expires, self.suspect])
        return head + b"\n" + self.history.to_bytes()

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        head, _, history = stored.partition(b"\n")
        _, published, name, expires, suspect = from_json(head)
        return cls(name, published, expires, suspect, History.from_bytes(history))
