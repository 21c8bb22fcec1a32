"""A line and a row of a file, and how a column is found in a row."""

import json
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

from jmespath.parser import ParsedResult

from telescope.errors import BadRecordError, UserError
from telescope.events.decoding import MAX_RECORD_BYTES
from telescope.events.paths import compiled, names_in, search
from telescope.text.printable import note

Warn = Callable[[str, str], None]  # takes a part of the post, such as "time", and its problem

TOO_LONG = f"it is longer than {MAX_RECORD_BYTES} characters"
UNDECODABLE = "it is not UTF-8; save the file as UTF-8, or give --encoding (Excel's is cp1252)"

_MOST_WARNINGS = 5


class Line(NamedTuple):
    """`text` keeps its line break. Bytes that could not be decoded are lone surrogates in it."""

    number: int
    text: str
    too_long: bool = False

    @property
    def undecodable(self) -> bool:
        try:
            self.text.encode()
        except UnicodeEncodeError:
            return True
        return False

    @property
    def problem(self) -> str | None:
        return TOO_LONG if self.too_long else UNDECODABLE if self.undecodable else None


class Parsed(NamedTuple):
    """What starts on a line: a row's values, or the problem with it, or both if it is doubtful."""

    line: int
    values: dict[str, Any] | None
    problem: str | None = None


@dataclass(frozen=True, slots=True)
class Row:
    """`number` counts rows of data from 1. `line` is where an editor shows the row."""

    number: int
    line: int
    values: Mapping[str, Any]

    def get(self, column: str) -> Any:
        return value_in(self.values, column)

    def get_string(self, column: str) -> str | None:
        return string_in(self.values, column)


class RowWarnings:
    """Shows the first few distinct problems with each part of a file's posts."""

    def __init__(self, file_name: str) -> None:
        self._file_name = file_name
        self._shown: dict[str, set[str]] = defaultdict(set)

    def add(self, row: Row, part: str, problem: str) -> None:
        if problem not in self._shown[part] and len(self._shown[part]) < _MOST_WARNINGS:
            self._shown[part].add(problem)
            note(f"Warning: {self._file_name}, row {row.number} (line {row.line}): {problem}.")


def has_column(names: Iterable[str], column: str) -> bool:
    """Whether a header has this column, or one that this JMESPath reads."""
    path, header = _compiled(column), list(names)
    if path and set(names_in(path)) & set(header):
        return True
    return column_key(column) in map(column_key, header)


def no_column(file_name: str, column: str, names: Iterable[str]) -> UserError:
    names = list(names)
    inside_list = any("[]." in name for name in names)
    return UserError(
        f"{file_name} has no column {column!r}; it has {listed(names)}. Name the right one with"
        " --text-column or its like, or "
        + ("take the list of posts out first, as jq does." if inside_list else "add a header row.")
    )


def paths_in(value: Any, path: str = "") -> Iterator[str]:
    """The JMESPath of each value in a record, to show a user who named a wrong one."""
    if isinstance(value, str) and value.startswith('{"') and path.count("from_json") < 2:
        yield from paths_in(value_in({"x": value}, "from_json(x)"), f"from_json({path})")
    elif isinstance(value, dict):
        for name, item in value.items():
            yield from paths_in(item, f"{path}.{name}" if path else name)
    elif isinstance(value, list) and value and isinstance(value[0], dict):
        yield from paths_in(value[0], f"{path}[]")
    elif path:
        yield path


def value_in(values: Mapping[str, Any], column: str) -> Any:
    """The value of the column of that name, in any letter case, or else at that JMESPath."""
    if column in values:
        return values[column]
    wanted = column_key(column)
    for name, value in values.items():
        if column_key(name) == wanted:
            return value
    try:
        return search(path, values) if (path := _compiled(column)) else None
    except BadRecordError:
        return None


def string_in(values: Mapping[str, Any], column: str) -> str | None:
    """An id, label or the like, as typed. None if it is absent or empty."""
    value = value_in(values, column)
    if value is None:
        return None
    return (value.strip() or None) if isinstance(value, str) else json.dumps(value)


def folded(text: str) -> str:
    """Equal for texts that differ only in letter case, spacing, or how their letters are coded."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


@lru_cache(maxsize=1024)
def column_key(name: str) -> str:
    """Also equal for names that differ in what separates their words."""
    return folded(name[:1000].replace("\ufeff", "").replace("_", " ").replace("-", " "))


def shown(value: Any) -> str:
    """A user's value, short enough for a one-line message."""
    return repr(str(value)[:40])


def listed(names: Iterable[str], most: int = 12) -> str:
    quoted = [shown(name) for name in names]
    return ", ".join(quoted[:most]) + (", ..." if len(quoted) > most else "")


@lru_cache(maxsize=1024)
def _compiled(column: str) -> ParsedResult | None:
    try:
        return compiled(column)
    except UserError:
        return None
