"""A Kafka record."""

from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, NamedTuple, Self

from telescope.verdict import Source


class Record(NamedTuple):
    """The parts of the client's record that are used here. A tombstone has no value."""

    topic: str
    partition: int
    offset: int
    timestamp: int
    key: bytes | None
    value: bytes | None
    headers: list[tuple[str, bytes | None]]

    @classmethod
    def of(cls, polled: Any) -> Self:
        return cls._make(getattr(polled, name) for name in cls._fields)

    @property
    def size(self) -> int:
        headers = sum(len(name) + len(value or b"") for name, value in self.headers)
        return len(self.value or b"") + len(self.key or b"") + headers

    @property
    def time(self) -> datetime | None:
        """None where the producer gave no timestamp, or one past the year 9999."""
        if self.timestamp > 0:
            with suppress(OverflowError, OSError, ValueError):
                return datetime.fromtimestamp(self.timestamp / 1000, UTC)
        return None


def place(source: Source | Record) -> str:
    """Also the id of a post that has none of its own."""
    return f"{source.topic}:{source.partition}:{source.offset}"
