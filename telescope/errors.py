"""The errors that callers are expected to tell apart."""


class UserError(Exception):
    """A mistake of the user's. The message is one line: what went wrong, and how to fix it."""


class BadRecordError(ValueError):
    """A record that holds no post. The message never quotes the record."""

    def __init__(self, cause: str, detail: str) -> None:
        super().__init__(detail)
        self.cause = cause


class CancelledError(Exception):
    """The detector stopped between two batches, because its monitor's `should_stop` said so."""
