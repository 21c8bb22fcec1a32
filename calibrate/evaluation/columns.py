"""The columns that results are grouped by."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from telescope.errors import UserError, listed
from telescope.files.rows import column_key, folded, string_in

SOURCE = "source"
_USUAL = (SOURCE, "domain", "generator")
_ALWAYS_SHOWN = ("language", "length")
_MOST_VALUES, _MOST_RARE_VALUES = 40, 10
_RARE = 10  # texts


def columns_to_read(asked: Sequence[str]) -> list[str]:
    return [name for name in asked or _USUAL if column_key(name) not in _ALWAYS_SHOWN]


def grouping_columns(
    records: Sequence[Mapping[str, Any]], asked: Sequence[str], advice: str
) -> dict[str, list[str]]:
    """Those that were asked for or, if none was, the usual ones that the records have."""
    values = {name: [string_in(each, name) for each in records] for name in columns_to_read(asked)}
    return grouped_values(values, asked, records[0] if records else (), advice)


def grouped_values(
    columns: Mapping[str, Sequence[str | None]],
    asked: Sequence[str],
    available: Iterable[str],
    advice: str,
) -> dict[str, list[str]]:
    """Each value as the name of the table row that it belongs to."""
    grouped = {}
    for name, typed in columns.items():
        if any(typed):
            values = _in_one_spelling(typed)
            common = _worth_a_row(values)
            grouped[name] = [(v or "(none)") if v in common else "(others)" for v in values]
        elif asked:
            raise UserError(f"There is no column {name!r} among {listed(available)}. {advice}")
    return grouped


def _worth_a_row(values: Sequence[str | None]) -> set[str | None]:
    """A long tail of rare values would bury the rows that say something."""
    ranking = enumerate(Counter(values).most_common(_MOST_VALUES))
    return {value for place, (value, n) in ranking if place < _MOST_RARE_VALUES or n >= _RARE}


def _in_one_spelling(values: Sequence[str | None]) -> list[str | None]:
    """`News` and `news` are one value, shown as it is typed most often."""
    commonest: dict[str, str] = {}
    spelling = {
        value: commonest.setdefault(folded(value), value)
        for value, _ in Counter(filter(None, values)).most_common()
    }
    return [value and spelling[value] for value in values]
