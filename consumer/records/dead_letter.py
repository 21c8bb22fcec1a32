"""What is published for a record that holds no post."""

from base64 import b64decode, b64encode
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field

from telescope.errors import BadRecordError
from telescope.verdict import Source

Cause = Literal[
    "too_large",
    "invalid_utf8",
    "invalid_json",
    "too_deep",
    "missing_text",
    "text_not_string",
    "missing_id",
    "missing_author",
    "not_framed",
    "unknown_schema",
    "schema_mismatch",
]


class DeadLetter(BaseModel):
    """A record that could not be read as a post: its bytes, where it was, and why."""

    model_config = ConfigDict(frozen=True, serialize_by_alias=True, validate_by_name=True)

    schema_version: Literal[1] = Field(default=1, alias="schema")
    cause: Cause
    detail: str = Field(description="The cause in words. It never quotes the record.")
    source: Source
    size: int = Field(description="How many bytes the record's value had.")
    truncated: bool = Field(description="Whether the value was cut to fit the dead-letter topic.")
    value_base64: str = Field(description="The record's value.")

    @classmethod
    def of(cls, value: bytes, source: Source, error: BadRecordError) -> Self:
        return cls.model_validate(
            {
                "cause": error.cause,
                "detail": str(error),
                "source": source,
                "size": len(value),
                "truncated": False,
                "value_base64": b64encode(value),
            }
        )

    @property
    def value(self) -> bytes:
        return b64decode(self.value_base64, validate=True)

    def to_json(self, max_bytes: int) -> str:
        """As much of the value as fits. The whole of it stays at `source`."""
        without_value = self.model_copy(update={"value_base64": ""})
        room = max(0, max_bytes - len(without_value.model_dump_json(ensure_ascii=True)))
        if len(self.value_base64) <= room:
            return self.model_dump_json(ensure_ascii=True)
        start = self.value_base64[: room - room % 4]
        cut = self.model_copy(update={"value_base64": start, "truncated": True})
        return cut.model_dump_json(ensure_ascii=True)
