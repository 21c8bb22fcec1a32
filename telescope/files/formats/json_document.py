"""Streams the posts of a JSON document: an array, a list inside an object, or several of these."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import count

from telescope.errors import UserError, listed, shown
from telescope.events.decoding import DECODER, MAX_NESTING, MAX_RECORD_BYTES
from telescope.files.formats.allowance import Allowance
from telescope.files.formats.opening import Line
from telescope.files.rows import column_key, rows_advice

_SPACE = re.compile(r"\s*")
_BETWEEN_DOCUMENTS = re.compile(r"[\s,;]*")
_BETWEEN_OBJECTS = re.compile(r"[\s\[\],;]*")
_MOST_LISTS = 13
_LONGEST_NAME = 100


class JsonDocument:
    """Gives each post as if it were a line. Only a few are in memory at a time."""

    def __init__(self, pieces: Iterator[str], name: str, line: int, allowance: Allowance) -> None:
        self._pieces, self._name, self._allowance = pieces, name, allowance
        self._text, self._at, self._line = "", 0, line
        self._open_arrays = 0
        self._lists: dict[str, None] = {}  # of objects, by their paths
        self._has_wanted_list = False

    def outermost_objects(self) -> Iterator[Line]:
        while self._skip(_BETWEEN_OBJECTS):
            if (row := self._whole_value()) is None:
                rest = self._text[self._at :]
                is_large = not self._open_arrays and len(rest) > MAX_RECORD_BYTES
                if is_large and (lists := lists_in(rest)):
                    raise UserError(f"{self._name} is one large JSON object. {rows_advice(lists)}.")
                raise self._broken()
            yield row
        if self._open_arrays:
            raise self._broken()

    def items_of(self, path: str) -> Iterator[Line]:
        """Of every list at this path, such as `messages` or `chats.list[].messages`."""
        while self._skip(_BETWEEN_DOCUMENTS):
            yield from self._walk(_path_key(path), "", 0)
        if not self._has_wanted_list:
            found = f"its lists are {listed(self._lists)}" if self._lists else "it has none"
            raise UserError(f"{self._name} has no list {shown(path)}; {found}. Check --rows.")

    def lists(self) -> list[str]:
        """The paths of its lists of objects, as far as it can be read."""
        with suppress(UserError):
            next(self._walk(None, "", 0), None)
        return list(self._lists)

    def _walk(self, wanted: str | None, path: str, depth: int) -> Iterator[Line]:
        """Passes one value, and gives the items of the wanted lists in it."""
        if depth > MAX_NESTING:
            raise self._broken()
        if self._take("{"):
            for _ in self._items("}"):
                if self._skip() != '"':
                    raise self._broken()
                name = json.loads(self._value().text, strict=False)[:_LONGEST_NAME]
                if not self._take(":"):
                    raise self._broken()
                yield from self._walk(wanted, f"{path}.{name}" if path else name, depth + 1)
        elif self._take("["):
            if path and self._skip() == "{" and len(self._lists) < _MOST_LISTS:
                self._lists[path] = None
            key = _path_key(path)
            leads_on = wanted is not None and (not key or wanted.startswith(f"{key}."))
            self._has_wanted_list |= key == wanted
            for index in self._items("]"):
                if key == wanted:
                    yield self._value()
                # The first item shows what lists the others hold. They are skipped whole.
                elif index == 0 or leads_on or self._whole_value() is None:
                    yield from self._walk(wanted, f"{path}[]", depth + 1)
        else:
            self._value()

    def _items(self, closing: str) -> Iterator[int]:
        """Stops before each item of the list or object that has just opened."""
        for index in count():
            if self._take(closing):
                return
            if index and not self._take(","):
                raise self._broken()
            if self._take(closing):  # people who edit a file leave a comma at the end
                return
            self._allowance.spend("lines")
            yield index

    def _value(self) -> Line:
        if (value := self._whole_value()) is None:
            raise self._broken()
        return value

    def _whole_value(self) -> Line | None:
        """None, with nothing passed, if it is broken or longer than a row may be."""
        self._skip()
        while True:
            try:
                end = DECODER.raw_decode(self._text, self._at)[1]
            except (ValueError, RecursionError):  # the rest of it may be still to come
                if len(self._text) - self._at <= MAX_RECORD_BYTES and self._read_more():
                    continue
                # What failed is read again piece by piece, and that must not go on for ever.
                self._allowance.spend("values", (len(self._text) - self._at) // 8)
                return None
            is_cut_number = self._text[end - 1].isdigit() and len(self._text) - end < len("e+1")
            if not (is_cut_number and self._read_more()):
                text, line = self._text[self._at : end], self._line
                self._at, self._line = end, line + text.count("\n")
                return Line(line, text, len(text) > MAX_RECORD_BYTES)

    def _take(self, character: str) -> bool:
        is_next = self._skip() == character
        self._at += is_next
        return is_next

    def _skip(self, filler: re.Pattern[str] = _SPACE) -> str:
        """Returns the next character, or "" at the end."""
        while gap := filler.match(self._text, self._at):
            self._at = gap.end()
            self._line += gap[0].count("\n")
            self._open_arrays += gap[0].count("[") - gap[0].count("]")
            if self._at < len(self._text) or not self._read_more():
                break
        return self._text[self._at : self._at + 1]

    def _read_more(self) -> bool:
        """Doubles what is in hand, so that a large value is tried only a few times."""
        pieces = [self._text[self._at :]]
        missing = len(pieces[0]) + 4096
        while missing > 0 and (piece := next(self._pieces, None)) is not None:
            pieces.append(piece)
            missing -= len(piece)
        if len(pieces) > 1:
            self._text, self._at = "".join(pieces), 0
        return len(pieces) > 1

    def _broken(self) -> UserError:
        return UserError(
            f"{self._name} cannot be read from line {self._line} on: the JSON there is cut short,"
            f" broken, nested over {MAX_NESTING} deep, or one value of over {MAX_RECORD_BYTES}"
            " characters."
        )


def lists_in(start: str) -> list[str]:
    """The paths of the lists of objects in a JSON text, which may be cut short."""
    return JsonDocument(iter([start]), "", 1, Allowance("", lambda: 0)).lists()


def _path_key(path: str) -> str:
    return column_key(re.sub(r'\[\*?\]|"', "", path).removeprefix("$").strip("."))
