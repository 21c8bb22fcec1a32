"""Opens a user's file, works out its format, and streams its rows."""

import codecs
import gzip
import io
import os
import re
import sys
import zlib
from collections.abc import Iterator, Sequence
from enum import StrEnum
from functools import cached_property
from itertools import chain, islice
from pathlib import Path

from telescope.errors import BadRecordError, UserError
from telescope.files.decoding import MAX_RECORD_BYTES, decode_json
from telescope.files.delimited import TOO_LONG, UNDECODABLE, Header, TableParser
from telescope.files.events import EventKind, EventRules
from telescope.files.rows import Line, Parsed, Row, has_column, listed
from telescope.text.printable import note

HEADER_SEARCH_LINES = 20
_ROWS_BEFORE_FILTER_WARNING = 10_000


class FileFormat(StrEnum):
    JSONL = "jsonl"
    CSV = "csv"
    TSV = "tsv"
    TEXT = "text"


_FORMAT_OF_SUFFIX = {
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], FileFormat.JSONL),
    ".csv": FileFormat.CSV,
    ".tsv": FileFormat.TSV,
}
_BINARY_SUFFIXES = (".xlsx", ".xls", ".ods", ".numbers", ".parquet", ".zip")
_JSON_START = re.compile(r'\s*(\[\s*)?\{\s*("|$)|\s*\[\s*$')


class InputFile:
    """A file, or `-` for standard input, to be read once. It reports the unreadable rows."""

    def __init__(
        self, path: Path | str, file_format: FileFormat | None = None, encoding: str | None = None
    ) -> None:
        self._path = Path(path)
        self.is_stdin = str(path) == "-"
        suffix = Path(self._path.name.lower().removesuffix(".gz")).suffix
        if suffix in _BINARY_SUFFIXES:
            raise UserError(f"{path} is not a text file. Save or export it as CSV in UTF-8.")
        self._format = file_format or _FORMAT_OF_SUFFIX.get(suffix)
        self._encoding = _codec(encoding or "utf-8")
        self.name = "standard input" if self.is_stdin else str(path)
        self.unreadable = self.passed_over = 0
        self.share_read: float | None = None  # unknown in a pipe

    def rows(
        self, text_column: str, required: Sequence[str] = (), rules: EventRules | None = None
    ) -> Iterator[Row]:
        """The rows that have `text_column`. A table's header must have `required` too."""
        for kind, row in self.events(text_column, required, rules):
            if kind is EventKind.POST or (kind is EventKind.EDIT and row.get(text_column)):
                yield row

    def events(
        self, text_column: str, required: Sequence[str] = (), rules: EventRules | None = None
    ) -> Iterator[tuple[EventKind, Row]]:
        """Like `rows`, with deletions, and edits that leave no text."""
        number = 0
        held: list[tuple[int, int, str]] | None = []  # until a row shows that the column is right
        others: dict[str, None] = {}
        for line, values, problem in self._parsed(text_column, required):
            number += 1
            row, kind = Row(number, line, values or {}), EventKind.POST
            try:
                kind = rules.kind_of(values) if rules and values is not None else kind
            except BadRecordError as error:
                values, problem = None, str(error)
            if values is not None and problem:
                note(f"Warning: {self.name}, row {number} (line {line}): {problem}.")
            if kind is EventKind.PASSED_OVER:
                self.passed_over += 1
                if self.passed_over == number == _ROWS_BEFORE_FILTER_WARNING:
                    self._warn_of_filter("so far")
            elif kind is not EventKind.POST or (values and row.get(text_column) is not None):
                if held is not None and row.get(text_column) is not None:
                    for earlier in held:
                        self._report(*earlier)
                    held = None
                yield kind, row
            elif held is None:
                self._report(number, line, problem or f"it has no {text_column!r}")
            else:
                held.append((number, line, problem or f"it has no {text_column!r}"))
                others |= dict.fromkeys(values or ())
                if len(held) == 1000:
                    break
        if held and not others and len(held) < number:
            for earlier in held:
                self._report(*earlier)
            held = None
        if 0 < self.passed_over == number - self.unreadable:
            self._warn_of_filter("in all")
        if held and others:
            raise self._no_column(text_column, list(others))
        if held:
            raise UserError(f"No row of {self.name} can be read. Line {held[0][1]}: {held[0][2]}.")

    def is_json_lines_with(self, keys: set[str]) -> bool:
        """Whether an object near the top has these keys. `rows` still gives every line."""
        first, rest = self._start
        following = list(islice(rest, HEADER_SEARCH_LINES))
        self._start = first, chain(following, rest)
        rows = _json_rows(filter(None, [first, *following]))
        if found := any(keys <= set(row.values or ()) for row in rows):
            self._format = FileFormat.JSONL
        return found

    def reject(self, row: Row, problem: str) -> None:
        """Report and count a row that the caller cannot use."""
        self._report(row.number, row.line, problem)

    def _warn_of_filter(self, when: str) -> None:
        note(
            f"Warning: the filter matches no row of {self.name} ({self.passed_over:,} {when})."
            " Check --filter or TELESCOPE_FILTER: a string goes in single quotes, kind == 'post'."
        )

    def _report(self, number: int, line: int, problem: str) -> None:
        self.unreadable += 1
        note(f"{self.name}, row {number} (line {line}) was left out: {problem}.")

    @cached_property
    def _start(self) -> tuple[Line | None, Iterator[Line]]:
        """The first line that is not empty, and the rest. A pipe can be read only once."""
        rest = self._lines()
        first = next((line for line in rest if line.text.strip()), None)
        if first and "\0" in first.text[:8]:
            raise UserError(
                f"{self.name} is not UTF-8 text. Save it as CSV in UTF-8 or, if it is Excel's"
                " Unicode text, give --encoding utf-16."
            )
        return first, rest

    def _parsed(self, text_column: str, required: Sequence[str]) -> Iterator[Parsed]:
        first, rest = self._start
        if first is None:
            return iter(())
        lines = chain([first], rest)
        file_format = self._format
        if file_format is None:
            # Looking further than its first line would hold back the posts of a slow pipe.
            head = list(islice(lines, 1 if self.share_read is None else HEADER_SEARCH_LINES))
            file_format = self._guess_format(head, text_column)
            lines = chain(head, lines)
        if file_format is FileFormat.TEXT:
            return _text_rows(lines, text_column)
        if file_format is FileFormat.JSONL:
            if first.text.lstrip().startswith("[") or first.text.strip() == "{":
                raise UserError(
                    f"{self.name} is one JSON document, not JSON Lines. Put one object on each"
                    " line, as jq -c '.[]' does."
                )
            return _json_rows(lines)
        return iter(TableParser(self._header(lines, text_column, required), lines))

    def _guess_format(self, head: list[Line], text_column: str) -> FileFormat:
        if _JSON_START.match(head[0].text):
            return FileFormat.JSONL
        for line in head:
            header = Header.parse(line.text, text_column)
            if header and (line is head[0] or (len(header.names) > 1 and not header.padded)):
                return FileFormat.CSV
        note(f"Reading {self.name} as plain text, a post a line. If it is not, give --format.")
        return FileFormat.TEXT

    def _header(self, lines: Iterator[Line], text_column: str, required: Sequence[str]) -> Header:
        """Takes the header, and any title above it, from `lines`."""
        passed = []
        for line in islice(lines, HEADER_SEARCH_LINES):
            if (header := Header.parse(line.text, text_column)) is None:
                passed.append(re.split("[,;\t|]", line.text[:1000].strip()))
                continue
            if line.undecodable:
                raise UserError(f"The header of {self.name} cannot be read: {UNDECODABLE}.")
            if repeated := header.repeated_name():
                raise UserError(f"{self.name} has two columns {listed([repeated])}. Rename one.")
            for column in required:
                if not has_column(header.names, column):
                    raise self._no_column(column, header.names)
            return header
        raise self._no_column(text_column, next((row for row in passed if len(row) > 1), passed[0]))

    def _no_column(self, column: str, names: list[str]) -> UserError:
        return UserError(
            f"{self.name} has no column {column!r}; it has {listed(names)}. Name the right one with"
            " --text-column or its like, or add a header row."
        )

    def _lines(self) -> Iterator[Line]:
        try:
            # A handle of our own on standard input: at exit, Python waits for the lock of its own.
            source = sys.stdin.fileno() if self.is_stdin else self._path
            with open(source, "rb", closefd=not self.is_stdin) as raw:
                size = os.fstat(raw.fileno()).st_size if raw.seekable() else 0
                data = gzip.GzipFile(fileobj=raw) if raw.peek(2).startswith(b"\x1f\x8b") else raw
                text = io.TextIOWrapper(data, self._encoding, errors="surrogateescape")
                for number, line in enumerate(iter(lambda: text.readline(MAX_RECORD_BYTES), ""), 1):
                    too_long, tail = False, line
                    while len(tail) == MAX_RECORD_BYTES and not tail.endswith("\n"):
                        too_long, tail = True, text.readline(MAX_RECORD_BYTES)
                    if size:
                        self.share_read = raw.tell() / size
                    yield Line(number, line.removeprefix("\ufeff"), too_long)
        except (EOFError, zlib.error, gzip.BadGzipFile):
            raise UserError(f"{self.name} is a cut or damaged gzip file. Copy it again.") from None
        except UnicodeError:
            raise UserError(f"{self.name} is not {self._encoding}. Check --encoding.") from None
        except OSError as error:
            reason = error.strerror or error
            raise UserError(f"Cannot read {self.name}: {reason}. Check the path.") from None


def _codec(encoding: str) -> str:
    try:
        "".encode(encoding)
        return codecs.lookup(encoding).name
    except LookupError:
        raise UserError(f"{encoding!r} is not an encoding. Try cp1252 or utf-16.") from None


def _unreadable(line: Line) -> str | None:
    return TOO_LONG if line.too_long else UNDECODABLE if line.undecodable else None


def _text_rows(lines: Iterator[Line], text_column: str) -> Iterator[Parsed]:
    for line in lines:
        if problem := _unreadable(line):
            yield Parsed(line.number, None, problem)
        elif line.text.strip():
            yield Parsed(line.number, {text_column: line.text.rstrip()})


def _json_rows(lines: Iterator[Line]) -> Iterator[Parsed]:
    for line in lines:
        if problem := _unreadable(line):
            yield Parsed(line.number, None, problem)
        elif line.text.strip():
            try:
                record = decode_json(line.text.strip())
            except BadRecordError as error:
                yield Parsed(line.number, None, str(error))
                continue
            if isinstance(record, dict):
                yield Parsed(line.number, record)
            else:
                yield Parsed(line.number, None, "it is not a JSON object")
