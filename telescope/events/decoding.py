"""Decodes a record's bytes and its JSON, within limits that hold for files and streams alike."""

import json
import re
from typing import Any

from telescope.errors import BadRecordError
from telescope.post import replace_surrogates

MAX_RECORD_BYTES = 8 * 1024 * 1024
MAX_NESTING = 100
MAX_CONTAINERS = 200_000  # lists and objects, which cost far more to build than their bytes do

_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")

# A post may hold raw control characters, and NaN is not a value that a verdict can carry.
DECODER = json.JSONDecoder(strict=False, parse_constant=lambda _: None)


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
    """Raises BadRecordError: `invalid_json`, `too_deep` or `too_large`."""
    brackets = _opening_brackets(text)
    if brackets > MAX_CONTAINERS and _opening_brackets(_STRING.sub("", text)) > MAX_CONTAINERS:
        raise BadRecordError("too_large", f"the JSON has over {MAX_CONTAINERS} lists and objects")
    try:
        value = DECODER.decode(text)
        is_sound = brackets <= MAX_NESTING and not _SURROGATE.search(text)
        return value if is_sound else _mended(value, MAX_NESTING)
    except RecursionError:
        raise BadRecordError("too_deep", f"the JSON nests over {MAX_NESTING} deep") from None
    except ValueError as error:
        raise BadRecordError("invalid_json", f"the record is not JSON: {error}") from None


def _opening_brackets(text: str) -> int:
    return text.count("{") + text.count("[")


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
