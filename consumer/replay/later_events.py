"""Reads ahead to the topic's end, so that replay brings back nothing that was later withdrawn."""

import sqlite3
from enum import IntEnum
from typing import NamedTuple

from consumer.records.outcome import Content, Reading
from consumer.records.reader import RecordReader
from consumer.records.record import Record
from consumer.replay.topic_range import TopicRange
from consumer.settings import ServiceSettings
from telescope.accounts import AccountReset
from telescope.events.reader import Edit
from telescope.post import Post
from telescope.verdict import Deletion

_Name = tuple[str, str | bytes | None]  # what an event is about, such as ("post", its id)


class Fate(IntEnum):
    """What later events did to a record."""

    STANDS = 0
    REPLACED = 1  # by an event that is replayed too
    GONE = 2  # by one after the range, or by its author's erasure


class _Event(NamedTuple):
    topic: str
    partition: int
    offset: int
    timestamp: int
    is_change: bool

    @classmethod
    def of(cls, record: Record, content: Content) -> "_Event":
        is_new_post = isinstance(content, Post) and not isinstance(content, Edit)
        return cls(record.topic, record.partition, record.offset, record.timestamp, not is_new_post)

    def follows(self, other: "_Event") -> bool:
        """Between partitions the timestamps give the order, and on a tie a change is later."""
        if (self.topic, self.partition) == (other.topic, other.partition):
            return self.offset > other.offset
        return (self.timestamp, self.is_change) > (other.timestamp, other.is_change)


class LaterEvents:
    """The last event about each post, key and author, from the range's start to the topic's end."""

    def __init__(self, settings: ServiceSettings, replayed: TopicRange) -> None:
        self._settings = settings
        self._replayed = replayed
        self._reader = RecordReader(settings)
        self._ahead = replayed.to_the_end()
        self._last = sqlite3.connect("")  # a temporary file: a topic's ids may not fit in memory
        self._last.execute(
            "CREATE TABLE last (kind, name, topic, part, position, timestamp, is_change,"
            " PRIMARY KEY (kind, name)) WITHOUT ROWID"
        )

    def catch_up(self) -> None:
        """Blocks until it has read all that the topic holds now."""
        self._ahead.extend()
        while self._ahead.offsets_left:
            for record in self._ahead.read(self._settings.window_size):
                self._note(record, self._reader.read(record))

    def fate_of(self, reading: Reading) -> Fate:
        event, fate = _Event.of(*reading), Fate.STANDS
        for name in _names_that_overtake(*reading):
            if (last := self._last_about(name)) and last.follows(event):
                replayed = self._replayed.holds(last.topic, last.partition, last.offset)
                fate = max(fate, Fate.REPLACED if replayed and name[0] != "author" else Fate.GONE)
        return fate

    def close(self) -> None:
        self._ahead.close()
        self._last.close()

    def _note(self, record: Record, content: Content) -> None:
        names: list[_Name] = []
        if isinstance(content, Post | Deletion):
            names = [("post", content.id), ("key", record.key)]
        elif isinstance(content, AccountReset):
            names = [("author", content.author)]
        elif content is None and self._settings.forward_tombstones:
            names = [("tombstone", record.key)]
        event = _Event.of(record, content)
        for name in names:
            if name[1] is not None and not (
                (last := self._last_about(name)) and last.follows(event)
            ):
                self._last.execute("REPLACE INTO last VALUES (?, ?, ?, ?, ?, ?, ?)", name + event)

    def _last_about(self, name: _Name) -> _Event | None:
        row = self._last.execute("SELECT * FROM last WHERE kind = ? AND name = ?", name).fetchone()
        return _Event._make(row[2:]) if row else None


def _names_that_overtake(record: Record, content: Content) -> list[_Name]:
    if isinstance(content, Post):
        return [("post", content.id), ("tombstone", record.key), ("author", content.author)]
    if isinstance(content, Deletion):
        return [("post", content.id)]
    return [("key", record.key)] if content is None else []
