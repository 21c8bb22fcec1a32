"""Reads what version 1 of `watch` left: its stored authors, and its unread changes."""

from array import array
from collections.abc import Sequence
from typing import Any

from pydantic_core import from_json

from consumer.watch.author import Author
from consumer.watch.changes import Change, clock
from telescope.accounts.entry import NO_TIME, Entry, known_time

_WIDTH = 6


def is_stored_author(stored: bytes) -> bool:
    return stored.startswith(b"[1,")


def stored_author(stored: bytes, expires: int) -> Author:
    head, _, history = stored.partition(b"\n")
    _, published, name = from_json(head)
    author = Author(name, published, expires)
    reset_until, count = array("q", history[:16])
    end = 16 + 8 * _WIDTH * count
    numbers = array("q", history[16:end])
    for place, names in enumerate(history[end:].split(b"\n")[:count]):
        row = numbers[place * _WIDTH : (place + 1) * _WIDTH]
        author.history.add(_entry([*row, *from_json(names)], clock()))
    if reset_until >= NO_TIME:
        author.history.reset(reset_until)
    return author


def is_change(values: Sequence[Any]) -> bool:
    """Its records held one change each, and not a list of them."""
    return isinstance(values[0], str)


def change(values: Sequence[Any], written: int) -> Change | None:
    """None for a deletion, which no longer changes an account."""
    key, author, kind, detail = values
    if kind == "deletion":
        return None
    return Change(key, author, kind, _entry(detail, written) if kind == "post" else detail, written)


def _entry(values: Sequence[Any], latest: int) -> Entry:
    time, post, _offset, text, *rest = values
    time = min(known_time(time, clock()), latest)
    return Entry(time, post, text, *rest) if text else Entry(time, post)
