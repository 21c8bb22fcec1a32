"""The ends of a range, as typed on the command line."""

import re
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from telescope.errors import UserError

_SECONDS_IN = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
_AGE_PART = r"(\d+(?:\.\d+)?)([smhdw])"


class Bound(NamedTuple):
    """One end of a range, for every partition: an offset, a timestamp, or neither."""

    offset: int | None = None
    milliseconds: int | None = None


def milliseconds_of(moment: str, now: datetime) -> int:
    """Kafka's timestamp for an age such as `1h30m`, or for ISO 8601, in UTC if it has no zone."""
    try:
        if re.fullmatch(f"(?:{_AGE_PART})+", moment):
            parts = re.findall(_AGE_PART, moment)
            time = now - timedelta(seconds=sum(float(n) * _SECONDS_IN[unit] for n, unit in parts))
        else:
            time = datetime.fromisoformat(moment)
        return max(0, round(time.replace(tzinfo=time.tzinfo or UTC).timestamp() * 1000))
    except (ValueError, OverflowError):
        raise UserError(
            f"{moment!r} is not a time. Write an age such as 30m, 2h or 7d, or ISO 8601 such as"
            " 2025-03-01T12:00:00Z."
        ) from None
