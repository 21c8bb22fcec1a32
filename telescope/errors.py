"""The errors that callers are expected to tell apart."""


class UserError(Exception):
    """A mistake that the user can mend. The message is one line: the cause, then the mend."""


class BadRecordError(ValueError):
    """A record that holds no post. The message never quotes the record."""

    def __init__(self, cause: str, detail: str) -> None:
        super().__init__(detail)
        self.cause = cause
