"""JSON Lines."""

from collections.abc import Iterable, Iterator
from typing import Any

from telescope.errors import BadRecordError
from telescope.events.decoding import decode_json
from telescope.files.formats.json_document import lists_in
from telescope.files.formats.opening import Line, Parsed
from telescope.files.rows import rows_advice


def json_rows(lines: Iterable[Line]) -> Iterator[Parsed]:
    is_first = True
    for line in lines:
        if not (text := line.text.strip().removesuffix(",")) and not line.too_long:
            continue
        try:
            yield Parsed(line.number, _object_in(text, line))
        except BadRecordError as error:
            # A whole export on one line is too large to be a row.
            lists = lists_in(text) if is_first and error.cause == "too_large" else []
            yield Parsed(
                line.number, None, f"{error}. {rows_advice(lists)}" if lists else str(error)
            )
        is_first = False


def _object_in(text: str, line: Line) -> dict[str, Any]:
    if line.problem:
        raise BadRecordError("too_large", line.problem)
    if text.startswith(("```", "//", "#")):
        raise BadRecordError("invalid_json", "it is a comment or a Markdown fence; delete it")
    if not isinstance(values := decode_json(text), dict):
        raise BadRecordError("invalid_json", "it is not a JSON object")
    return values
