"""Works out a file's format from its name and its first lines, and parses it as that."""

import re
from collections.abc import Iterator, Sequence
from enum import StrEnum
from itertools import chain, dropwhile, islice, takewhile
from pathlib import Path

from telescope.errors import UserError, shown
from telescope.files.formats.binary import (
    PARQUET_MAGIC,
    WORKBOOK_MAGICS,
    parquet_lines,
    workbook_sheets,
)
from telescope.files.formats.delimited import Header, TableParser
from telescope.files.formats.json_rows import DOCUMENT_START, json_rows, objects_in
from telescope.files.formats.opening import OpenFile, lines_of
from telescope.files.rows import Line, Parsed, has_column, no_column
from telescope.text.printable import note

HEADER_SEARCH_LINES = 20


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
_JSON_LINE = re.compile(r'\s*\{\s*"')
_BARE_HEADER = re.compile(r'"?\w+"?([,;\t|]"?\w+"?)+\n')
_UTF_16 = re.compile("\udcff\udcfe|\udcfe\udcff|([ -~]\0){2}")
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
        self, path: Path | None, name: str, file_format: FileFormat | None, encoding: str
    ) -> None:
        self._name, self.file = name, OpenFile(path, name)
        self._suffix = _SUFFIX.findall(name.lower())[0][0]
        self._format = file_format or _FORMAT_OF_SUFFIX.get(self._suffix)
        self._records: Iterator[Parsed] | None = None
        if self.file.magic == PARQUET_MAGIC:
            self._records = json_rows(parquet_lines(self.file))
        elif self.file.magic not in WORKBOOK_MAGICS:
            pieces, start = self.file.pieces(encoding), []
            # Looking further than its first line would hold back the posts of a slow pipe.
            enough = HEADER_SEARCH_LINES if self.file.size else 1
            for piece in pieces:
                start.append(piece)
                if piece.strip() and (len(start) >= enough or not piece.endswith("\n")):
                    break
            self._head = [piece[:100_000] for piece in start if piece.strip()]
            pieces = chain(start, pieces)
            self._lines = lines_of(pieces)
            self._records = self._json_records(pieces)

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
            return self._sheet_rows(text_column, required)
        if self._format is not FileFormat.TEXT and self._is_table(text_column):
            return self._table_rows(self._lines, text_column, required)
        if _UTF_16.match(self._head[0]):
            raise UserError(f"{self._name} seems to be UTF-16. Give --encoding utf-16.")
        if self._format is not FileFormat.TEXT:
            if kind := self._other_kind("".join(self._head)):
                raise UserError(
                    f"{self._name} is {kind}. Unpack it, or export it as CSV or JSON. If it is a"
                    " post a line, give --format text."
                )
            if self._format:
                return self._table_rows(self._lines, text_column, required)
            note(f"Reading {self._name} as plain text, a post a line. If it is not, give --format.")
        return (
            Parsed(line.number, None if line.problem else {text_column: text}, line.problem)
            for line in self._lines
            if (text := line.text.rstrip())
        )

    def _json_records(self, pieces: Iterator[str]) -> Iterator[Parsed] | None:
        is_named = self._format in (FileFormat.JSON, FileFormat.JSONL)
        if not self._head:
            return iter(())
        if self._format and not is_named:
            return None
        if start := DOCUMENT_START.match(self._head[0]):
            return json_rows(objects_in(pieces, self._name, start[1] or ""))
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

    def _table_rows(
        self, lines: Iterator[Line], text_column: str, required: Sequence[str]
    ) -> Iterator[Parsed]:
        """Passes over any title above the header."""
        passed = []
        lines = dropwhile(lambda line: not line.text.strip(), lines)
        for line in islice(lines, HEADER_SEARCH_LINES):
            if (header := Header.parse(line.text, text_column)) is None:
                passed.append(re.findall('[^,;\t|"\n]+', line.text[:1000]))
                continue
            if line.problem:
                raise UserError(f"The header of {self._name} cannot be read: {line.problem}.")
            if repeated := header.repeated_name():
                raise UserError(f"{self._name} has two columns {shown(repeated)}. Rename one.")
            for column in required:
                if not has_column(header.names, column):
                    raise no_column(self._name, column, header.names)
            return iter(TableParser(header, lines))
        raise no_column(self._name, text_column, next((r for r in passed if r[1:]), passed[0]))

    def _sheet_rows(self, text_column: str, required: Sequence[str]) -> Iterator[Parsed]:
        """Of every sheet that has the column. If none has it, the first gives the error."""
        sheets = dict(workbook_sheets(self.file, self._name))
        tables = [
            sheet
            for sheet, lines in sheets.items()
            if any(Header.parse(line.text, text_column) for line in lines[:HEADER_SEARCH_LINES])
        ]
        for sheet in tables or sheets:
            if tables and len(sheets) > 1:
                note(f"Reading the sheet {shown(sheet)}, one of {len(sheets)} in {self._name}.")
            yield from self._table_rows(iter(sheets[sheet]), text_column, required)
