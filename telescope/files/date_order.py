"""Settles whether a column's dates have their day or their month first."""

import pickle
from collections.abc import Iterator
from dataclasses import replace
from tempfile import SpooledTemporaryFile
from typing import IO

from telescope.errors import UserError, shown
from telescope.events.rules import EventKind
from telescope.events.times import DateOrder, date_orders
from telescope.files.rows import Row

_HELD_IN_MEMORY_BYTES = 2**24
_ADVICE = "Write the dates year first, as in 2024-03-25."

_Events = Iterator[tuple[EventKind, Row]]


def with_date_order(events: _Events, column: str) -> _Events:
    """The same rows, each knowing its column's order. Raises UserError if no row shows it.

    From a date such as 05/03/2024, rows wait on disk until one such as 25/03/2024 comes.
    """
    first_in: dict[DateOrder, Row] = {}
    doubtful: Row | None = None
    with SpooledTemporaryFile(_HELD_IN_MEMORY_BYTES) as held:
        for kind, row in events:
            orders = date_orders(row.get(column))
            if len(orders) == 1:
                first_in.setdefault(orders[0], row)
            elif orders:
                doubtful = doubtful or row
            if doubtful and len(first_in) > 1:
                day, month = (_dated(first_in[order], column) for order in DateOrder)
                raise UserError(
                    f"In {row.file}, {day} has its day first and {month} its month, so"
                    f" {_dated(doubtful, column)} could be either. {_ADVICE}"
                )
            if doubtful and not first_in:
                pickle.dump((kind, row), held)
            elif doubtful:
                [order] = first_in
                for waited, each in _taken_from(held):
                    yield waited, replace(each, date_order=order)
                yield kind, replace(row, date_order=order)
            else:
                yield kind, row
    if doubtful and not first_in:
        raise UserError(
            f"In {doubtful.file}, {_dated(doubtful, column)} may have its day or its month first,"
            f" and no other row of {column!r} shows which. {_ADVICE}"
        )


def _taken_from(held: IO[bytes]) -> _Events:
    if end := held.tell():
        held.seek(0)
        while held.tell() < end:
            yield pickle.load(held)  # only what was dumped above, in a file with no name
        held.seek(0)


def _dated(row: Row, column: str) -> str:
    return f"{shown(row.get(column))} on line {row.line}"
