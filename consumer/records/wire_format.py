"""Confluent's wire format, as far as it can be read without a Schema Registry."""

from collections.abc import Iterable

from telescope.errors import BadRecordError, UserError

_SCHEMA_HEADER = "__value_schema_id"
_PREFIX_BYTES = {0: 1 + 4, 1: 1 + 16}  # by magic byte: an id follows it, or a GUID


class RegistryUnavailableError(UserError):
    """The registry gave no schema, and may give it later. The message says what to check."""


def with_frame(value: bytes, headers: Iterable[tuple[str, bytes | None]]) -> bytes:
    """A producer may put the frame in a header, and not before the value."""
    return (dict(headers).get(_SCHEMA_HEADER) or b"") + value


def looks_framed(framed: bytes) -> bool:
    """Stricter than `schema_prefix`, so that JSON in UTF-16 is not taken for a frame."""
    return len(framed) > 5 and framed.startswith((b"\0\0", b"\1"))


def schema_prefix(framed: bytes) -> bytes:
    """The bytes that name the schema. Raises BadRecordError: `not_framed`."""
    size = _PREFIX_BYTES.get(framed[0]) if framed else None
    if size is None or len(framed) < size:
        raise BadRecordError("not_framed", "the record does not start with a schema's id")
    return framed[:size]
