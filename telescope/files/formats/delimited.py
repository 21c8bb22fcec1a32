"""CSV and TSV: finds the header and its delimiter, and keeps a stray quote from eating rows."""

import csv
import re
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from telescope.errors import UserError, shown
from telescope.events.decoding import MAX_RECORD_BYTES
from telescope.files.formats.opening import Line, Parsed
from telescope.files.rows import column_key, has_column, no_column

HEADER_SEARCH_LINES = 20
MAX_COLUMNS = 16_384  # as in Excel
MAX_HEADER_CHARACTERS = 1_000_000
MAX_ROW_LINES = 10_000

_ONE_COLUMN = "\x1f"  # a delimiter that no text holds, so that its commas stay text
# After an unclosed quote, lines are read again. These bound that work, in characters.
_COST_OF_A_LINE, _FREE_REREADING, _REREADINGS_OF_A_LINE = 100, 200_000_000, 2
_ESCAPES = {'\\"': '""', "\\\\": "\\"}


@dataclass(frozen=True)
class Header:
    names: list[str]
    delimiter: str = ","
    padded: bool = False  # a space follows each delimiter, as when a file is typed
    quoted: bool = False

    @classmethod
    def parse(cls, line: str, text_column: str) -> "Header | None":
        """The header on this line, if its cells name the text column."""
        if len(line) > MAX_HEADER_CHARACTERS:
            return None
        csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_RECORD_BYTES + 2))
        quoted = line.startswith('"') and line.rstrip().endswith('"')
        for delimiter in sorted(",\t;|" + " " * ('" "' in line), key=line.count, reverse=True):
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            if has_column(names := [cell.strip() for cell in cells], text_column):
                delimiter = delimiter if len(names) > 1 else _ONE_COLUMN
                return cls(names, delimiter, f"{delimiter} " in line, quoted)
        return None

    def checked(self, file_name: str, required: Sequence[str]) -> "Header":
        """Raises UserError."""
        if len(self.names) > MAX_COLUMNS:
            raise UserError(f"{file_name} has over {MAX_COLUMNS:,} columns. Keep those you need.")
        last = {column_key(name): index for index, name in enumerate(self.names)}
        for index, name in enumerate(self.names):
            if name and last[column_key(name)] != index:
                raise UserError(f"{file_name} has two columns {shown(name)}. Rename one.")
        for column in required:
            if not has_column(self.names, column):
                raise no_column(file_name, column, self.names)
        return self

    @cached_property
    def width(self) -> int:
        """Empty names at the end do not count."""
        return next(n for n in range(len(self.names), 0, -1) if self.names[n - 1] or n == 1)

    def fits(self, cells: Sequence[str]) -> bool:
        return len(cells) >= self.width and not "".join(cells[self.width :]).strip()

    def is_repeated_by(self, cells: Sequence[str]) -> bool:
        """As where files were joined. In one column, the word may as well be a post."""
        pairs = zip(cells, filter(None, self.names), strict=False)
        same = (len(cell) < 200 and column_key(cell) == column_key(name) for cell, name in pairs)
        return len(cells) > 1 < self.width and (cells == self.names or all(same))


class TableParser:
    """The rows under a header. After a broken row it goes on from that row's second line."""

    def __init__(self, header: Header, lines: Iterator[Line], file_name: str) -> None:
        self._header, self._lines, self._file_name = header, lines, file_name
        self._rereading_left = _FREE_REREADING
        self._put_back: deque[Line] = deque()
        self._backslashes = False  # Spark and R write \" for a quote in a cell, and others ""
        self._bare_quotes = False  # many programs write TSV in which a quote is only a character

    def __iter__(self) -> Iterator[Parsed]:
        while (first := self._next_line()) is not None:
            if first.text == "\n":  # a spreadsheet may save a million of them
                continue
            cells, lines = self._cells(first)
            header = self._header
            if problem := next(filter(None, (line.problem for line in lines)), None):
                yield Parsed(first.number, None, problem)
            elif cells is None:
                yield Parsed(first.number, None, "a quote is not closed, or not doubled in a cell")
            elif not "".join(cells).strip() or header.is_repeated_by(cells):
                continue
            elif not header.fits(cells):
                problem = f"it has {len(cells)} cells, and the header has {header.width}"
                yield Parsed(first.number, None, problem)
            else:
                values = dict(zip(header.names, cells, strict=False))
                values.pop("", None)
                yield Parsed(first.number, values, self._doubt(lines))

    def _next_line(self) -> Line | None:
        if not self._put_back:
            if line := next(self._lines, None):
                self._rereading_left += _REREADINGS_OF_A_LINE * (_COST_OF_A_LINE + len(line.text))
            return line
        line = self._put_back.popleft()
        self._rereading_left -= _COST_OF_A_LINE + len(line.text)
        if self._rereading_left < 0:
            raise UserError(
                f"{self._file_name} has too many unclosed quotes to be read, up to line"
                f" {line.number}. Export it again, or as JSON."
            )
        return line

    def _cells(self, first: Line) -> tuple[list[str] | None, list[Line]]:
        """The cells of the row that starts here (None if its quotes are broken), and its lines."""
        header = self._header
        split = first.text.removesuffix("\n").split(header.delimiter)
        split = [cell.lstrip(" ") for cell in split] if header.padded else split
        if '"' not in first.text or first.too_long:
            return split, [first]
        may_be_bare = header.delimiter in ("\t", _ONE_COLUMN) and header.fits(split)
        misfit = None
        for backslashes in (self._backslashes, not self._backslashes):
            lines = [first]
            cells = self._unquoted(lines, backslashes, may_be_bare)
            if cells is not None and self._fits(cells, first):
                self._backslashes = backslashes
                self._bare_quotes |= cells == split
                needless_quotes = len(lines) == 1 and '""' not in first.text and not backslashes
                is_bare = may_be_bare and self._bare_quotes and needless_quotes
                return (split if is_bare else cells), lines
            misfit = misfit or (cells if len(lines) == 1 else None)
            self._put_back.extendleft(reversed(lines[1:]))
        self._bare_quotes |= may_be_bare
        return (split if may_be_bare else misfit), [first]

    def _unquoted(self, lines: list[Line], backslashes: bool, bare: bool) -> list[str] | None:
        """Reads on for as long as a quote is open, and adds what it took to `lines`."""

        def continued() -> Iterator[str]:
            size, line = 0, lines[0]
            while (size := size + len(line.text)) <= MAX_RECORD_BYTES:
                yield re.sub(r'\\["\\]', _unescaped, line.text) if backslashes else line.text
                if len(lines) == MAX_ROW_LINES or (following := self._next_line()) is None:
                    return
                lines.append(line := following)
                if bare and self._looks_like_row(line):
                    return

        delimiter, padded = self._header.delimiter, self._header.padded
        try:
            return next(
                csv.reader(continued(), delimiter=delimiter, skipinitialspace=padded, strict=True)
            )
        except csv.Error:
            return None

    def _fits(self, cells: list[str], first: Line) -> bool:
        """R's header has no cell for the names of the rows. The first row tells."""
        header = self._header
        if header.quoted and len(cells) - len(header.names) in (0, 1):
            named = first.text[0] == '"' and not first.text.endswith(f"{header.delimiter}\n")
            row_names = [""] * (named and len(cells) > len(header.names))
            self._header = replace(header, names=row_names + header.names, quoted=False)
        return self._header.fits(cells)

    def _looks_like_row(self, line: Line) -> bool:
        delimiter = self._header.delimiter
        count = line.text.count('" ' if delimiter == " " else delimiter)
        if delimiter != "\t" and not self._header.padded:
            count -= line.text.count(f"{delimiter} ")  # in prose, a space follows a comma
        return count >= self._header.width - 1 > 0

    def _doubt(self, lines: list[Line]) -> str | None:
        """Two stray quotes make one valid cell of all the rows between them."""
        filled = [line for line in lines if line.text.strip()]
        if len(filled) < 2 or not all(map(self._looks_like_row, filled)):
            return None
        return f"a quoted cell takes in lines that look like rows, up to line {lines[-1].number}"


def _unescaped(escape: re.Match[str]) -> str:
    return _ESCAPES[escape[0]]
