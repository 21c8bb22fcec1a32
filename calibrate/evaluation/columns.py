"""The columns that results are grouped by."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from telescope.errors import UserError
from telescope.files.rows import column_key, folded, listed, string_in

_USUAL = ("domain", "generator")
_ALWAYS_SHOWN = ("language", "length")
_MOST_VALUES, _MOST_RARE_VALUES = 40, 10
_RARE = 10  # texts


def grouping_columns(
    records: Sequence[Mapping[str, Any]], asked: Sequence[str], advice: str
) -> dict[str, list[str]]:
    """Those that were asked for or, if none was, the usual ones that the records have."""
    columns = {}
    for name in asked or _USUAL:
        if column_key(name) in _ALWAYS_SHOWN:
            continue
        values = _in_one_spelling([string_in(record, name) for record in records])
        if any(values):
            common = _worth_a_row(values)
            columns[name] = [(v or "(none)") if v in common else "(others)" for v in values]
        elif asked:
            raise UserError(f"There is no column {name!r} among {listed(records[0])}. {advice}")
    return columns


def _worth_a_row(values: Sequence[str | None]) -> set[str | None]:
    """A long tail of rare values would bury the rows that say something."""
    ranking = enumerate(Counter(values).most_common(_MOST_VALUES))
    return {value for place, (value, n) in ranking if place < _MOST_RARE_VALUES or n >= _RARE}


def _in_one_spelling(values: Sequence[str | None]) -> list[str | None]:
    """`News` and `news` are one value, shown as it is typed most often."""
    spellings: dict[str, str] = {}
    for value, _ in Counter(filter(None, values)).most_common():
        spellings.setdefault(folded(value), value)
    return [value and spellings[folded(value)] for value in values]
