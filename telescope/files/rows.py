"""A line and a row of a file, and how a column is found in a row."""

import json
import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import jmespath
from jmespath.exceptions import JMESPathError
from jmespath.parser import ParsedResult

from telescope.post import search

_UNDECODED = re.compile("[\udc80-\udcff]")


class Line(NamedTuple):
    """`text` keeps its line break. Bytes that could not be decoded are lone surrogates in it."""

    number: int
    text: str
    too_long: bool = False

    @property
    def undecodable(self) -> bool:
        return _UNDECODED.search(self.text) is not None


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


def value_in(values: Mapping[str, Any], column: str) -> Any:
    """The value of the column of that name, in any letter case, or else at that JMESPath."""
    if column in values:
        return values[column]
    wanted = column_key(column)
    for name, value in values.items():
        if column_key(name) == wanted:
            return value
    return search(path, values) if (path := _compiled(column)) else None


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
    return folded(name.replace("\ufeff", "").replace("_", " ").replace("-", " "))


def listed(names: Iterable[str], most: int = 12) -> str:
    """Names from a user's file, short enough for a one-line message."""
    shown = [repr(name[:30]) for name in names]
    return ", ".join(shown[:most]) + (", ..." if len(shown) > most else "")


@lru_cache(maxsize=1024)
def _compiled(column: str) -> ParsedResult | None:
    try:
        return jmespath.compile(column)
    except JMESPathError:
        return None
