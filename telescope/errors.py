"""The errors that callers are expected to tell apart, and how a message quotes a value."""

from collections.abc import Iterable


class UserError(Exception):
    """A mistake of the user's. The message is one line: what went wrong, and how to fix it."""


class BadRecordError(ValueError):
    """A record that holds no post. The message never quotes the record."""

    def __init__(self, cause: str, detail: str) -> None:
        super().__init__(detail)
        self.cause = cause


class CancelledError(Exception):
    """The detector stopped between two batches, because its monitor's `should_stop` said so."""


def needs_extra(what: str, extra: str) -> str:
    """With -e, so that a clone's commands go on running the clone's own code."""
    return f'{what} needs the {extra} extra. In a clone, run: pip install -e ".[{extra}]"'


def shown(value: object) -> str:
    """A user's value, short enough for a one-line message."""
    return repr(str(value)[:40])


def listed(names: Iterable[str], most: int = 12) -> str:
    quoted = [shown(name) for name in names]
    return ", ".join(quoted[:most]) + (", ..." if len(quoted) > most else "")
