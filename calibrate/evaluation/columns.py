"""The columns that results are grouped by."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from telescope.errors import UserError
from telescope.files.rows import column_key, folded, listed, string_in

_USUAL = ("domain", "generator")
_ALWAYS_SHOWN = ("language", "length")
_MOST_VALUES = 40


def grouping_columns(
    records: Sequence[Mapping[str, Any]], asked: Sequence[str], mend: str
) -> dict[str, list[str]]:
    """Those that were asked for or, if none was, the usual ones that the records have."""
    columns = {}
    for name in asked or _USUAL:
        if column_key(name) in _ALWAYS_SHOWN:
            continue
        values = _in_one_spelling([string_in(record, name) for record in records])
        if any(values):
            common = {value for value, _ in Counter(values).most_common(_MOST_VALUES)}
            columns[name] = [(v or "(none)") if v in common else "(others)" for v in values]
        elif asked:
            raise UserError(f"There is no column {name!r} among {listed(records[0])}. {mend}")
    return columns


def _in_one_spelling(values: Sequence[str | None]) -> list[str | None]:
    """`News` and `news` are one value, shown as it is typed most often."""
    spellings: dict[str, str] = {}
    for value, _ in Counter(filter(None, values)).most_common():
        spellings.setdefault(folded(value), value)
    return [value and spellings[folded(value)] for value in values]
