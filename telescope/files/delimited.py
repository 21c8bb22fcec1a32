"""CSV and TSV: finds the header and its delimiter, and keeps a stray quote from eating rows."""

import csv
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from telescope.files.decoding import MAX_RECORD_BYTES
from telescope.files.rows import Line, Parsed, column_key, has_column

MAX_ROW_LINES = 10_000
TOO_LONG = f"it is longer than {MAX_RECORD_BYTES} characters"
UNDECODABLE = "it is not UTF-8; save the file as UTF-8, or give --encoding (Excel's is cp1252)"

_DELIMITERS = ",\t;|"
_ONE_COLUMN = "\x1f"  # a delimiter that no text holds, so that its commas stay text


@dataclass(frozen=True)
class Header:
    names: list[str]
    delimiter: str
    padded: bool  # a space follows each delimiter, as when a file is typed

    @classmethod
    def parse(cls, line: str, text_column: str) -> "Header | None":
        """The header on this line, if one of its cells names the text column."""
        csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_RECORD_BYTES + 2))
        for delimiter in sorted(_DELIMITERS, key=line.count, reverse=True):
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            names = [cell.strip() for cell in cells]
            if not has_column(names, text_column):
                continue
            if len(names) == 1:
                return cls(names, _ONE_COLUMN, padded=False)
            while not names[-1]:
                names.pop()
            return cls(names, delimiter, padded=f"{delimiter} " in line)
        return None

    def repeated_name(self) -> str | None:
        seen: set[str] = set()
        for name in filter(None, self.names):
            if column_key(name) in seen:
                return name
            seen.add(column_key(name))
        return None

    def fits(self, cells: Sequence[str]) -> bool:
        width = len(self.names)
        return len(cells) >= width and not "".join(cells[width:]).strip()


class TableParser:
    """The rows under a header. After a broken row it goes on from that row's second line."""

    def __init__(self, header: Header, lines: Iterator[Line]) -> None:
        self._header = header
        self._lines = lines
        self._put_back: deque[Line] = deque()
        # Many programs write TSV with no quoting at all, so that a quote is only a character.
        self._quotes_optional = header.delimiter in ("\t", _ONE_COLUMN)
        self._seen_bare_quote = False

    def __iter__(self) -> Iterator[Parsed]:
        names = self._header.names
        keys = [column_key(name) for name in names]
        while (first := self._next_line()) is not None:
            if first.too_long:
                yield Parsed(first.number, None, TOO_LONG)
                continue
            cells, lines = self._cells(first)
            if cells is None:
                yield Parsed(first.number, None, "a quote is not closed, or not doubled in a cell")
            elif not "".join(cells).strip() or self._repeats_header(cells, keys):
                continue
            elif any(line.undecodable for line in lines):
                yield Parsed(first.number, None, UNDECODABLE)
            elif not self._header.fits(cells):
                problem = f"it has {len(cells)} cells, and the header has {len(names)}"
                yield Parsed(first.number, None, problem)
            else:
                values = {name: cell for name, cell in zip(names, cells, strict=False) if name}
                yield Parsed(first.number, values, self._doubt(lines))

    def _next_line(self) -> Line | None:
        return self._put_back.popleft() if self._put_back else next(self._lines, None)

    def _cells(self, first: Line) -> tuple[list[str] | None, list[Line]]:
        """The cells of the row that starts here (None if its quotes are broken), and its lines."""
        literal = self._split(first)
        if '"' not in first.text:
            return literal, [first]
        may_be_literal = self._quotes_optional and self._header.fits(literal)
        lines = [first]
        try:
            quoted = next(
                csv.reader(
                    self._continued(lines, may_be_literal),
                    delimiter=self._header.delimiter,
                    skipinitialspace=self._header.padded,
                    strict=True,
                )
            )
        except csv.Error:
            quoted = None
        if quoted is not None and (len(lines) == 1 or self._header.fits(quoted)):
            self._seen_bare_quote |= quoted == literal
            needless_quotes = len(lines) == 1 and '""' not in first.text
            if may_be_literal and self._seen_bare_quote and needless_quotes:
                return literal, lines
            return quoted, lines
        self._put_back.extendleft(reversed(lines[1:]))
        self._seen_bare_quote = True
        return (literal if may_be_literal else None), [first]

    def _continued(self, lines: list[Line], may_be_literal: bool) -> Iterator[str]:
        """Feeds the CSV parser for as long as a quote is open, and adds what it took to `lines`."""
        yield lines[0].text
        size = len(lines[0].text)
        while len(lines) < MAX_ROW_LINES and (line := self._next_line()) is not None:
            lines.append(line)
            size += len(line.text)
            if size > MAX_RECORD_BYTES or (may_be_literal and self._looks_like_row(line)):
                return
            yield line.text

    def _split(self, line: Line) -> list[str]:
        cells = line.text.removesuffix("\n").split(self._header.delimiter)
        return [cell.lstrip(" ") for cell in cells] if self._header.padded else cells

    def _looks_like_row(self, line: Line) -> bool:
        delimiter = self._header.delimiter
        count = line.text.count(delimiter)
        if delimiter != "\t" and not self._header.padded:
            count -= line.text.count(f"{delimiter} ")  # in prose, a space follows a comma
        return count >= len(self._header.names) - 1 > 0

    def _doubt(self, lines: list[Line]) -> str | None:
        """Two stray quotes make one valid cell of all the rows between them."""
        filled = [line for line in lines if line.text.strip()]
        if len(filled) > 1 and all(map(self._looks_like_row, filled)):
            return (
                f"a quoted cell runs on to line {lines[-1].number}, over lines that look like"
                " rows; if they are, close the quote"
            )
        return None

    @staticmethod
    def _repeats_header(cells: list[str], keys: list[str]) -> bool:
        """As it does where files were joined. In one column, the word may as well be a post."""
        return len(cells) >= len(keys) > 1 and all(
            len(cell) < 200 and column_key(cell) == key
            for cell, key in zip(cells, keys, strict=False)
        )
