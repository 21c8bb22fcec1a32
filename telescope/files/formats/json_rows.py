"""JSON Lines, and JSON documents: an array of objects, or indented objects one after another."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

from telescope.errors import BadRecordError, UserError
from telescope.events.decoding import DECODER, MAX_RECORD_BYTES, decode_json
from telescope.files.rows import Line, Parsed

# Twitter's archive is an array that a line of JavaScript assigns to a variable.
DOCUMENT_START = re.compile(r"\s*((\w+ )?[\w.]+ ?= ?)?(?=\[\s*(\{\s*(\"|\Z)|\]?\s*\Z)|\{ *\n)")
_BETWEEN_OBJECTS = re.compile(r"[\s\[\],;]*")


def json_rows(lines: Iterable[Line]) -> Iterator[Parsed]:
    for line in lines:
        if problem := line.problem:
            yield Parsed(line.number, None, problem)
        elif line.text.startswith(("```", "//", "#")):
            yield Parsed(line.number, None, "it is a comment or a Markdown fence; delete it")
        elif text := line.text.strip().removesuffix(","):
            try:
                values = decode_json(text)
            except BadRecordError as error:
                yield Parsed(line.number, None, str(error))
                continue
            if isinstance(values, dict):
                yield Parsed(line.number, values)
            else:
                yield Parsed(line.number, None, "it is not a JSON object")


def objects_in(pieces: Iterable[str], name: str, assignment: str) -> Iterator[Line]:
    """Each object of a document, as if it were a line. Only a few are in memory at a time."""
    text, number, open_arrays, wanted = "", 1, 0, 0
    for piece in chain(pieces, [None]):
        text += piece or ""
        if piece is not None and len(text) < wanted:
            continue
        done = 0
        if assignment and assignment in text:
            text, assignment = text.replace(assignment, "", 1), ""
        while gap := _BETWEEN_OBJECTS.match(text, done):
            number += gap[0].count("\n")
            open_arrays += gap[0].count("[") - gap[0].count("]")
            try:
                done = DECODER.raw_decode(text, gap.end())[1]
            except (ValueError, RecursionError):  # the rest of it may be still to come
                text = text[gap.end() :]
                break
            yield Line(number, text[gap.end() : done], done - gap.end() > MAX_RECORD_BYTES)
            number += text.count("\n", gap.end(), done)
        if len(text) > MAX_RECORD_BYTES:
            break
        wanted = 2 * len(text) + 4096  # so that a large object is tried only a few times
    if text or open_arrays:
        raise UserError(
            f"{name} cannot be read from line {number} on: the JSON there is cut short, broken, or"
            f" one object of over {MAX_RECORD_BYTES} characters. Give an array of posts."
        )
