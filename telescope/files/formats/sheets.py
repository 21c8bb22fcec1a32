"""The tables of a workbook."""

from collections.abc import Iterator, Sequence
from itertools import chain, groupby, islice, repeat
from operator import itemgetter

from telescope.errors import shown
from telescope.files.formats.binary import workbook_rows
from telescope.files.formats.delimited import HEADER_SEARCH_LINES, Header
from telescope.files.formats.opening import OpenFile, Parsed
from telescope.files.rows import has_column, no_column
from telescope.text.printable import note


def sheet_rows(file: OpenFile, text_column: str, required: Sequence[str]) -> Iterator[Parsed]:
    """Of every sheet that has the text column."""
    read: list[str] = []
    first_names: list[str] = []
    sheets = 0
    for sheet, rows in groupby(workbook_rows(file), itemgetter(0)):
        sheets += 1
        for _, _, cells in islice(rows, HEADER_SEARCH_LINES):
            names = [cell.strip() for cell in cells]
            if has_column(names, text_column):
                read.append(sheet)
                header = Header(names).checked(file.name, required)
                yield from _under(header, rows, file)
                break
            first_names = first_names if first_names[1:] else list(filter(None, names))
    if sheets and not read:
        raise no_column(file.name, text_column, first_names)
    for sheet in read if sheets > 1 else ():
        note(f"Read the sheet {shown(sheet)}, one of {sheets} in {file.name}.")


def _under(
    header: Header, rows: Iterator[tuple[str, int, list[str]]], file: OpenFile
) -> Iterator[Parsed]:
    for _, number, cells in rows:
        file.allowance.spend("values", max(0, len(header.names) - len(cells)))
        values = dict(zip(header.names, chain(cells, repeat("")), strict=False))
        values.pop("", None)
        if "".join(values.values()).strip() and not header.is_repeated_by(cells):
            yield Parsed(number, values)
