"""Works out a file's format from its name and its first lines, and parses it as that."""

import re
from collections.abc import Iterator, Sequence
from enum import StrEnum
from itertools import chain, islice, takewhile
from pathlib import Path

from telescope.errors import UserError
from telescope.files.formats.binary import PARQUET_MAGIC, WORKBOOK_MAGICS, parquet_lines
from telescope.files.formats.delimited import HEADER_SEARCH_LINES, Header, TableParser
from telescope.files.formats.json_document import JsonDocument
from telescope.files.formats.json_rows import json_rows
from telescope.files.formats.opening import OpenFile, Parsed, is_cut, lines_of
from telescope.files.formats.sheets import sheet_rows
from telescope.files.rows import no_column
from telescope.text.printable import note


class FileFormat(StrEnum):
    """Formats of text. Parquet, workbooks and compression are known by their first bytes."""

    JSONL = "jsonl"
    JSON = "json"
    CSV = "csv"
    TSV = "tsv"
    TEXT = "text"


_SUFFIX = re.compile(r"\.(\w+)(\.(gz|zst|bz2|xz))?$|$")
_FORMAT_OF_SUFFIX = {name: FileFormat(name) for name in ("jsonl", "json", "csv", "tsv")}
_FORMAT_OF_SUFFIX["ndjson"] = FileFormat.JSONL
# Twitter's archive is an array that a line of JavaScript assigns to a variable.
_ASSIGNMENT = re.compile(r"\s*+((\w++ )?[\w.]++ ?= ?)?(?=[\[{])")
_DOCUMENT = re.compile(r"\[\s*+(\{\s*+(\"|\Z)|\]?\s*+\Z)|\{ *\n")
_JSON_LINE = re.compile(r'\s*\{\s*"')
_BARE_HEADER = re.compile(r'"?\w+"?([,;\t|]"?\w+"?)+\n')
# What must not be scored as lines of text: its suffixes, and how it starts.
_NOT_TEXT = {
    "binary, or packed in a way that is not read": ("xlsx xls zip", r"(?s).*[\0-\10\16-\31]|%PDF"),
    "XML or HTML": ("xml html htm", r"(?i)<(?!p[ >])[?!a-z]"),
    "JavaScript": ("js", r"(window\.[\w.]+|(var|let|const) \w+) ?=|[\w.]+\([\[{]"),
    "code or data of a kind that is not read": ("sql yaml yml toml rtf", r"[\[{]+\s*['\"{]"),
}


class FileParser:
    """Reads the first lines at once, and the rest when asked. A pipe can be read only once."""

    def __init__(
        self,
        path: Path | None,
        name: str,
        file_format: FileFormat | None,
        encoding: str,
        list_path: str | None,
    ) -> None:
        self._name, self.file = name, OpenFile(path, name)
        self._suffix = _SUFFIX.findall(name.lower())[0][0]
        self._format = file_format or _FORMAT_OF_SUFFIX.get(self._suffix)
        self._records: Iterator[Parsed] | None = None
        is_json = False
        if self.file.magic == PARQUET_MAGIC:
            self._records = json_rows(parquet_lines(self.file))
        elif self.file.magic not in WORKBOOK_MAGICS:
            pieces = self.file.pieces(encoding)
            first_line, start = self._start_of(pieces)
            self._head = [piece[:100_000] for piece in start if piece.strip()]
            self._lines = lines_of(chain(start, pieces), first_line)
            self._records = self._json_records(start, pieces, first_line, list_path)
            is_json = self._records is not None
        if list_path and not is_json:
            raise UserError(
                f"--rows names a list in JSON, and {name} is not JSON, or has a comment or a"
                " Markdown fence above it. Leave out --rows, or delete that line."
            )

    def _start_of(self, pieces: Iterator[str]) -> tuple[int, list[str]]:
        """The number of the first line that is not blank, and a few pieces from there on."""
        number = 1
        for piece in pieces:
            if piece.strip():
                # Looking further than its first line would hold back the posts of a slow pipe.
                more = HEADER_SEARCH_LINES - 1 if self.file.size and not is_cut(piece) else 0
                return number, [piece, *islice(pieces, more)]
            number += piece.endswith("\n")
        return number, []

    def first_records(self) -> list[Parsed]:
        """Of JSON or Parquet. `parsed` still gives them."""
        if self._records is None:
            return []
        first = list(islice(self._records, HEADER_SEARCH_LINES))
        self._records = chain(first, self._records)
        return first

    def parsed(self, text_column: str, required: Sequence[str]) -> Iterator[Parsed]:
        if self._records is not None:
            return self._records
        if self.file.magic in WORKBOOK_MAGICS:
            return sheet_rows(self.file, text_column, required)
        if self._format is not FileFormat.TEXT and self._is_table(text_column):
            return self._table_rows(text_column, required)
        if self._format is not FileFormat.TEXT:
            if kind := self._other_kind("".join(self._head)):
                raise UserError(
                    f"{self._name} is {kind}. Unpack it, or export it as CSV or JSON. If it is a"
                    " post a line, give --format text, and check --encoding."
                )
            if self._format:
                return self._table_rows(text_column, required)
            note(f"Reading {self._name} as plain text, a post a line. If it is not, give --format.")
        return (
            Parsed(line.number, None if line.problem else {text_column: text}, line.problem)
            for line in self._lines
            if (text := line.text.rstrip())
        )

    def _json_records(
        self, start: list[str], rest: Iterator[str], line: int, list_path: str | None
    ) -> Iterator[Parsed] | None:
        is_named = self._format in (FileFormat.JSON, FileFormat.JSONL)
        if not start:
            return iter(())
        if self._format and not is_named:
            return None
        opening = _ASSIGNMENT.match(self._head[0])
        if opening and (list_path or _DOCUMENT.match(self._head[0], opening.end())):
            pieces = chain([start[0][opening.end() :]], start[1:], rest)
            document = JsonDocument(pieces, self._name, line, self.file.allowance)
            rows = document.items_of(list_path) if list_path else document.outermost_objects()
            return json_rows(rows)
        if list_path:
            return None
        objects = [bool(_JSON_LINE.match(line)) for line in self._head]
        is_likely = is_named or 2 * sum(objects) >= len(objects)
        if objects[0] or (is_likely and not self._other_kind(self._head[0])):
            return json_rows(self._lines)
        return None

    def _other_kind(self, start: str) -> str | None:
        for kind, (suffixes, pattern) in _NOT_TEXT.items():
            if self._suffix in suffixes.split() or re.match(pattern, start.lstrip()):
                return kind
        return None

    def _is_table(self, text_column: str) -> bool:
        """Prose has commas too, and the word "text": "Call, text, or email us"."""
        for index, line in enumerate(takewhile(lambda line: "\0" not in line, self._head)):
            header = Header.parse(line, text_column)
            if header and (self._format or (index == 0 and not header.padded)):
                return True
            if index == 0:
                is_typed = header and all(name.isidentifier() for name in header.names)
                is_likely = bool(is_typed or _BARE_HEADER.fullmatch(line))
            else:
                is_likely = bool(header and header.width > 1 and not header.padded)
            if is_likely and not self._format:
                note(f"Reading {self._name} as a table. If it is plain text, give --format text.")
                return True
        return False

    def _table_rows(self, text_column: str, required: Sequence[str]) -> Iterator[Parsed]:
        """Passes over any title above the header."""
        passed = []
        for line in islice(self._lines, HEADER_SEARCH_LINES):
            if header := Header.parse(line.text, text_column):
                header = header.checked(self._name, required)
                return iter(TableParser(header, self._lines, self._name))
            passed.append(re.findall('[^,;\t|"\n]+', line.text[:1000]))
        raise no_column(self._name, text_column, next((r for r in passed if r[1:]), passed[0]))
