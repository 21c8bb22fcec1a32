"""Reads a record whose header has a name that is not UTF-8, as Kafka's own client does.

kafka-python raises on such a name, and can then never read past it. It has no option for this.
"""

from typing import Any

from kafka.record import memory_records
from kafka.record.default_records import DefaultRecordBatch


class _LenientBytes(bytearray):
    """The client decodes nothing of a batch but the names of its headers."""

    def __getitem__(self, index: Any) -> Any:
        found = super().__getitem__(index)
        return _LenientBytes(found) if isinstance(index, slice) else found

    def decode(self, encoding: str = "utf-8", errors: str = "replace") -> str:
        return super().decode(encoding, errors)


class _Batch(DefaultRecordBatch):  # type: ignore[misc]
    _buffer: bytearray

    def _read_msg(self) -> Any:
        try:
            return super()._read_msg()
        except UnicodeDecodeError:  # only now, because lenient bytes are slow
            self._buffer = _LenientBytes(self._buffer)
            return super()._read_msg()


def accept_any_header_name() -> None:
    """For every consumer in this process."""
    memory_records.DefaultRecordBatch = _Batch
