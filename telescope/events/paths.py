"""JMESPath, with two functions of our own: `from_json` and `paragraphs`."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

import jmespath
from jmespath.exceptions import JMESPathError
from jmespath.functions import Functions, signature
from jmespath.parser import ParsedResult

from telescope.errors import BadRecordError, UserError
from telescope.events.decoding import MAX_RECORD_BYTES, decode_json


class _Functions(Functions):
    @signature({"types": []})
    def _func_from_json(self, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        if len(value) > MAX_RECORD_BYTES:
            raise BadRecordError("too_large", f"from_json got over {MAX_RECORD_BYTES} characters")
        try:
            return decode_json(value) if value.strip() else None
        except BadRecordError as error:
            raise BadRecordError(error.cause, f"in from_json, {error}") from None

    @signature({"types": [], "variadic": True})
    def _func_paragraphs(self, *parts: Any) -> str | None:
        """Unlike `join`, it skips a part that is missing."""
        present = [part for part in parts if part is not None]
        return "\n\n".join(filter(None, present)) if present else None


class _BlankingFunctions(_Functions):
    @signature({"types": []})
    def _func_from_json(self, value: Any) -> Any:
        return _blanked(super()._func_from_json(value))


_OPTIONS = jmespath.Options(custom_functions=_Functions())
_BLANKING = jmespath.Options(custom_functions=_BlankingFunctions())


@lru_cache(maxsize=1024)
def compiled(path: str) -> ParsedResult:
    """Raises UserError, also for a wrong call, which the library finds only when it searches."""
    try:
        parsed = jmespath.compile(path)
    except (JMESPathError, RecursionError):
        raise UserError(
            f"The field path {path!r} is not JMESPath. Write it like data.post.text, and put"
            ' a name that has a space or a dash in double quotes: "post-text".'
        ) from None
    for call in _nodes(parsed.parsed, "function_expression"):
        name, given = call["value"], len(call["children"])
        if name not in _Functions.FUNCTION_TABLE:
            raise UserError(f"{path!r} calls {name}, which is not a JMESPath function.")
        wanted = _Functions.FUNCTION_TABLE[name]["signature"]
        if given < len(wanted) or (given > len(wanted) and not wanted[-1].get("variadic")):
            raise UserError(f"{path!r} gives {name} {given} arguments. It takes {len(wanted)}.")
    return parsed


def search(path: ParsedResult, record: Any, options: jmespath.Options = _OPTIONS) -> Any:
    """Raises BadRecordError where `from_json` meets a string that it cannot decode."""
    try:
        return path.search(record, options)
    except BadRecordError:
        raise
    except (TypeError, ValueError, OverflowError):  # a function met a value of another type
        return None


def finds_blank(path: ParsedResult, record: Any) -> bool:
    """For a path that gives None: whether its field is there and blank, rather than absent."""
    return search(path, _blanked(record), _BLANKING) is not None


def _blanked(value: Any) -> Any:
    """With a space for each null and each empty string, which `a || b` would pass over."""
    if isinstance(value, dict):
        return {name: _blanked(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_blanked(item) for item in value]
    return " " if value in (None, "") else value


def names_in(path: ParsedResult) -> list[str]:
    return [node["value"] for node in _nodes(path.parsed, "field")]


def _nodes(node: Any, of_type: str) -> Iterator[Mapping[str, Any]]:
    if isinstance(node, dict):  # a slice's children are numbers
        if node["type"] == of_type:
            yield node
        for child in node["children"]:
            yield from _nodes(child, of_type)
