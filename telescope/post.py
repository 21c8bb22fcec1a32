"""A post, and how one is read from a record."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

import jmespath
from jmespath.exceptions import JMESPathError
from jmespath.parser import ParsedResult

from telescope.errors import BadRecordError, UserError
from telescope.verdict import Source

Markup = Literal["plain", "html", "markdown", "bbcode"]

MAX_RECORD_BYTES = 8 * 1024 * 1024
MAX_NESTING = 100

_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True, slots=True)
class Post:
    """A text to judge. `language` is trusted if it names one; the rest goes to the verdict."""

    text: str
    id: str | None = None
    language: str | Sequence[str] | None = None
    source: Source | None = None
    fields: Mapping[str, Any] = field(default_factory=dict)
    author: str | None = None
    time: datetime | str | None = None  # ISO 8601. With no zone it is in UTC.


def replace_surrogates(text: str) -> str:
    """Half an emoji is legal in JSON and in a `str`, but not in UTF-8 or in a tokenizer."""
    return _SURROGATE.sub("\ufffd", text)


def decode_text(record: bytes) -> str:
    """Raises BadRecordError: `too_large` or `invalid_utf8`."""
    if len(record) > MAX_RECORD_BYTES:
        raise BadRecordError(
            "too_large", f"the record has {len(record)} bytes; the limit is {MAX_RECORD_BYTES}"
        )
    try:
        return replace_surrogates(record.decode("utf-8-sig", "surrogatepass"))
    except UnicodeDecodeError as error:
        raise BadRecordError("invalid_utf8", f"byte {error.start} is not UTF-8") from None


def decode_json(text: str) -> Any:
    """Raises BadRecordError: `invalid_json` or `too_deep`."""
    try:
        return _mended(json.loads(text, strict=False, parse_constant=lambda _: None), MAX_NESTING)
    except RecursionError:
        raise BadRecordError("too_deep", f"the JSON nests over {MAX_NESTING} deep") from None
    except ValueError as error:
        raise BadRecordError("invalid_json", f"the record is not JSON: {error}") from None


def _mended(value: Any, levels_left: int) -> Any:
    if isinstance(value, str):
        return replace_surrogates(value)
    if not isinstance(value, dict | list):
        return value
    if levels_left == 0:
        raise RecursionError
    if isinstance(value, list):
        return [_mended(item, levels_left - 1) for item in value]
    return {replace_surrogates(key): _mended(item, levels_left - 1) for key, item in value.items()}


class PostFields:
    """Picks a post out of a decoded record, by JMESPath."""

    def __init__(
        self,
        text_field: str = "text",
        id_field: str = "id",
        language_field: str | None = None,
        keep_fields: Sequence[str] = (),
    ) -> None:
        self._text = _compile(text_field)
        self._id = _compile(id_field)
        self._language = _compile(language_field) if language_field else None
        self._kept = {path: _compile(path) for path in keep_fields}

    def extract(self, record: Any, fallback_id: str, source: Source | None = None) -> Post:
        """Raises BadRecordError: `missing_text` or `text_not_string`."""
        text = search(self._text, record)
        if text is None:
            raise BadRecordError("missing_text", f"there is no field {self._text.expression!r}")
        if not isinstance(text, str):
            raise BadRecordError(
                "text_not_string", f"the field {self._text.expression!r} is not a string"
            )
        own_id = search(self._id, record)
        if not isinstance(own_id, str | None):
            own_id = json.dumps(own_id)
        language = search(self._language, record) if self._language else None
        return Post(
            text=text,
            id=own_id or fallback_id,
            language=language if isinstance(language, str) else None,
            source=source,
            fields={name: search(path, record) for name, path in self._kept.items()},
        )


def _compile(path: str) -> ParsedResult:
    try:
        return jmespath.compile(path)
    except JMESPathError:
        raise UserError(
            f"The field path {path!r} is not JMESPath. Write it like data.post.text, and put"
            ' a name that has a space or a dash in double quotes: "post-text".'
        ) from None


def search(path: ParsedResult, record: Any) -> Any:
    try:
        return path.search(record)
    except (JMESPathError, TypeError):  # a function or comparison met a value of another type
        return None
