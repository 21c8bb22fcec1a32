"""A row of a file, and how a column is found in it."""

import json
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import lru_cache, partial
from typing import Any

from jmespath.parser import ParsedResult

from telescope.errors import BadRecordError, UserError, listed
from telescope.events.languages import language_in
from telescope.events.paths import compiled, names_in, search
from telescope.events.times import DateOrder, parse_time
from telescope.events.values import EventValues, joined
from telescope.text.printable import note

_MOST_WARNINGS = 5
# A spreadsheet's date that has lost its format is a count of days. These are 1998 to 2036.
_DAY_NUMBER = re.compile(r"(3[6-9]|4\d)\d{3}(\.\d+)?")
_DAY_ZERO = datetime(1899, 12, 30, tzinfo=UTC)
_ROUNDED = re.compile(r"\d([.,]\d+)?[eE]\+\d\d")


@dataclass(frozen=True, slots=True)
class Row(EventValues):
    """`number` counts rows of data from 1. `line` is where an editor shows the row."""

    values: Mapping[str, Any]
    file: str
    number: int
    line: int
    date_order: DateOrder | None = None

    @property
    def place(self) -> str:
        return f"{self.file}, row {self.number} (line {self.line})"

    def get(self, path: str) -> Any:
        return value_in(self.values, path)

    def get_string(self, path: str) -> str | None:
        """Raises UserError for a rounded id, which other posts or authors may share."""
        string = string_in(self.values, path)
        if string and _ROUNDED.fullmatch(string):
            raise UserError(
                f"{self.place}: a spreadsheet has rounded {path!r} to {string}, so different ids"
                " look the same. Export the data again, with that column as text."
            )
        return string

    def get_time(self, path: str) -> datetime | None:
        value = self.get(path)
        if _DAY_NUMBER.fullmatch(days := str(value).strip().replace(",", ".")):
            return _DAY_ZERO + timedelta(seconds=round(float(days) * 24 * 60 * 60))
        return parse_time(value, self.date_order)

    def get_text(self, path: str) -> Any:
        """None for a null too: a file's reader names each row that it leaves out."""
        return joined(self.get(path), path)


class RowWarnings:
    """Shows the first few distinct problems with each part of a file's posts."""

    def __init__(self) -> None:
        self._shown: dict[str, set[str]] = defaultdict(set)

    def add(self, row: Row, part: str, problem: str) -> None:
        if problem not in self._shown[part] and len(self._shown[part]) < _MOST_WARNINGS:
            self._shown[part].add(problem)
            note(f"Warning: {row.place}: {problem}.")


class LanguageColumn:
    """Warns once of each value that names no language."""

    def __init__(self, column: str) -> None:
        self._column, self._warnings = column, RowWarnings()

    def code_in(self, row: Row) -> str | None:
        return language_in(row.get(self._column), partial(self._warnings.add, row))


def has_column(names: Iterable[str], column: str) -> bool:
    """Whether a header has this column, or one that this JMESPath reads."""
    path, header = _compiled(column), list(names)
    if path and set(names_in(path)) & set(header):
        return True
    return column_key(column) in map(column_key, header)


def no_column(
    file_name: str, column: str, names: Iterable[str], lists: Sequence[str] = ()
) -> UserError:
    """`lists` are the paths of a JSON object's lists of objects."""
    advice = "Name the right one with --text-column or its like, or add a header row."
    if lists:
        advice = f"{rows_advice(lists)}. Name their text with --text-column."
    return UserError(f"{file_name} has no column {column!r}; it has {listed(names)}. {advice}")


def rows_advice(lists: Sequence[str]) -> str:
    return f"If the posts are in a list, name it with --rows: {listed(lists)}"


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


@lru_cache(maxsize=1024)
def _compiled(column: str) -> ParsedResult | None:
    try:
        return compiled(column)
    except UserError:
        return None
