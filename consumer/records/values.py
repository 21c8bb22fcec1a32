"""Decodes a record's value to an event, in the format that INPUT_FORMAT names."""

from collections.abc import Callable, Iterable
from typing import Any

from consumer.records.wire_format import looks_framed, with_frame
from consumer.settings import ServiceSettings
from telescope.errors import BadRecordError, UserError, needs_extra
from telescope.events.decoding import MAX_RECORD_BYTES, decode_json, decode_text

Headers = Iterable[tuple[str, bytes | None]]
Decode = Callable[[bytes, Headers], Any]


def event_decoder(settings: ServiceSettings) -> Decode:
    """The decoder raises BadRecordError. With a registry it may block, and raise UserError."""
    if settings.input_format != "registry":
        return _from_json
    try:
        from consumer.records.registry import Registry
    except ImportError:
        raise UserError(needs_extra("TELESCOPE_INPUT_FORMAT=registry", "registry")) from None
    registry = Registry(settings)

    def from_registry(value: bytes, headers: Headers) -> Any:
        if len(value) > MAX_RECORD_BYTES:
            raise BadRecordError("too_large", f"the record has over {MAX_RECORD_BYTES} bytes")
        return registry.decode(with_frame(value, headers))

    return from_registry


def _from_json(value: bytes, headers: Headers) -> Any:
    try:
        return decode_json(decode_text(value))
    except BadRecordError as error:
        if error.cause != "too_large" and looks_framed(with_frame(value, headers)):
            raise BadRecordError(
                "invalid_json",
                "the record is in a Schema Registry's format, which"
                " TELESCOPE_INPUT_FORMAT=registry reads",
            ) from None
        raise
