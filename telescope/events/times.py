"""Reads a post's time, in the forms that platforms and exports give it."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from enum import Enum, auto
from typing import Any

from dateutil import parser

from telescope.post import CLOCK_SKEW

# A number is in the one unit that puts it between 1980 and 2100.
_UNITS_PER_SECOND = (1, 10**3, 10**6, 10**9)
_EARLIEST, _LATEST = 315_532_800, 4_102_444_800
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_LONGEST = 80
# The zone names that RFC 2822 allows, in hours from UTC.
_ZONES = {"UT": 0, "EDT": -4, "EST": -5, "CDT": -5, "CST": -6, "MDT": -6, "MST": -7}
_ZONES |= {"PDT": -7, "PST": -8}
_YEAR_LAST = re.compile(r"(?<![\d:./-])(\d\d?)([./-]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?!\d)")


class DateOrder(Enum):
    DAY_FIRST = auto()
    MONTH_FIRST = auto()


class AmbiguousDateError(ValueError):
    """Such as 01/02/2024."""


def parse_time(value: Any, order: DateOrder | None = None) -> datetime | None:
    """In UTC, which a time with no zone is taken to be in. None for a blank. Raises ValueError.

    `order` settles a date that could be read both ways.
    """
    if value is None or not (text := str(value).strip()):
        return None
    try:
        time = _parsed(value.isoformat() if isinstance(value, date) else text, order)
        return time.replace(tzinfo=time.tzinfo or UTC).astimezone(UTC)
    except ArithmeticError:
        raise ValueError("it is out of range") from None


def unless_future(time: datetime | None) -> datetime | None:
    """A poster may choose a post's time, and one in the future would make all others look old."""
    return None if time and time > datetime.now(UTC) + CLOCK_SKEW else time


def date_orders(value: Any) -> list[DateOrder]:
    """The orders in which a date such as 05/03/2024 can be read. Empty where they do not differ."""
    found = isinstance(value, str) and len(value) <= _LONGEST and _YEAR_LAST.search(value)
    if not found or (first := int(found[1])) == (second := int(found[3])):
        return []
    months_and_days = (second, first), (first, second)
    return [
        order
        for order, (month, day) in zip(DateOrder, months_and_days, strict=True)
        if 1 <= month <= 12 and 1 <= day <= 31
    ]


def _parsed(text: str, order: DateOrder | None) -> datetime:
    if len(text) > _LONGEST:
        raise ValueError("it is too long")
    # A spreadsheet writes E, and often too few digits to tell the hour.
    if number := re.fullmatch(r"(\d{9,})(\.\d*)?|\d\.(\d+e|\d{9,}E)\+\d+", text):
        count = int(text) if number[1] == text else float(text)
        for unit in _UNITS_PER_SECOND:
            if _EARLIEST <= count / unit < _LATEST:
                return _EPOCH + timedelta(microseconds=count * 10**6 // unit)
        raise ValueError("it is not between 1980 and 2100")
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    # dateutil would take JavaScript's GMT+0100 for an hour behind, as POSIX does.
    text = re.sub(r"(GMT|UTC)(?=[+-]\d)|\(.*\)$", "", text)
    orders = date_orders(text)
    day_first = orders == [DateOrder.DAY_FIRST] or (
        len(orders) > 1 and order is DateOrder.DAY_FIRST
    )
    time = _read(text, day_first=day_first, filler=2)
    if time != _read(text, day_first=day_first, filler=3) or re.fullmatch(r"[-\d]\d*\.?\d*", text):
        raise ValueError("it is not a whole date")
    is_settled = (orders and order) or re.match(r"\d{4}", text)
    if not is_settled and time != _read(text, day_first=not day_first, filler=2):
        raise AmbiguousDateError("the day or the month may come first")
    return time


def _read(text: str, *, day_first: bool, filler: int) -> datetime:
    """dateutil makes up a missing year, month or day. Here it makes them of `filler`."""
    default = datetime(2000 + filler, filler, filler)
    time: datetime = parser.parse(text, default=default, dayfirst=day_first, tzinfos=_offset)
    return time


def _offset(zone: str | None, seconds: int | None) -> int:
    if seconds is None and zone and zone not in _ZONES:
        raise ValueError("its zone is unknown")
    return 3600 * _ZONES.get(zone or "UT", 0) if seconds is None else seconds
