"""The first step of `watch`: from a record of the evidence topic to a change of one author."""

import time
from typing import Any, Literal, NamedTuple

from telescope.accounts.entry import (
    NO_TIME,
    Entry,
    author_key,
    known_time,
    milliseconds,
    shortened,
)
from telescope.accounts.formats import AccountReset, Event, event_of
from telescope.errors import BadRecordError
from telescope.events.decoding import decode_json, decode_text
from telescope.verdict import Verdict


class Change(NamedTuple):
    """It travels to its author's partition as a JSON list."""

    key: str
    author: str
    kind: Literal["post", "clear", "erase"]
    detail: Any  # the fields of an entry, or the time that a reset lasts until
    written: int  # when its record was


def clock() -> int:
    return time.time_ns() // 1_000_000


def written_at(timestamp: int) -> int:
    """A record's timestamp, if it can be right. Authors expire by these."""
    now = clock()
    return now if known_time(timestamp, now) == NO_TIME else min(timestamp, now)


def event_in(record: bytes | None) -> Event | None:
    """Decoded as a line of a file is. None if it is no verdict, deletion or reset."""
    try:
        values = decode_json(decode_text(record or b""))
        return event_of(values) if isinstance(values, dict) else None
    except (BadRecordError, ValueError):
        return None


def entry_of(verdict: Verdict, written: int) -> Entry:
    """No post is later than its record. Otherwise it would outlast an erase."""
    entry = Entry.of(verdict, clock())
    return entry if entry.time <= written else entry._replace(time=written)


def change_of(event: Verdict | AccountReset, written: int) -> Change:
    author = shortened(event.author or "")
    if isinstance(event, AccountReset):
        return Change(author_key(author), author, event.reset, milliseconds(event.until), written)
    return Change(author_key(author), author, "post", entry_of(event, written), written)
