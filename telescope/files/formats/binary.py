"""Parquet and workbooks. Their rows become lines of JSON and CSV, and are read as those are."""

import csv
import io
import json
from collections.abc import Iterator
from itertools import count
from typing import Any

from telescope.errors import UserError
from telescope.events.decoding import MAX_RECORD_BYTES
from telescope.files.formats.opening import OpenFile
from telescope.files.rows import Line

PARQUET_MAGIC = b"PAR1"
WORKBOOK_MAGICS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def parquet_lines(file: OpenFile) -> Iterator[Line]:
    import pyarrow.parquet

    numbers = count(1)
    with file.reading("Parquet file"):
        table = pyarrow.parquet.ParquetFile(file.seekable(), buffer_size=2**20, pre_buffer=False)
        for batch in table.iter_batches(256, use_threads=False):
            for index, column in enumerate(batch.schema):
                if pyarrow.types.is_timestamp(column.type):  # Python's has no nanoseconds
                    batch = batch.set_column(index, column.name, batch[index].cast("string"))
            for values in batch.to_pylist():
                text = json.dumps(values, ensure_ascii=False, default=_as_text)
                yield Line(next(numbers), text, len(text) > MAX_RECORD_BYTES)


def workbook_sheets(file: OpenFile, name: str) -> Iterator[tuple[str, list[Line]]]:
    """The name and the lines of each sheet that is not empty."""
    from python_calamine import CalamineError, CalamineWorkbook

    with file.reading("workbook"):
        try:
            book = CalamineWorkbook.from_filelike(file.seekable())
        except CalamineError:
            raise UserError(
                f"{name} is an archive, a document, or a locked or damaged workbook. Unpack it, or"
                " export it as CSV."
            ) from None
        for sheet in book.sheet_names:
            if rows := book.get_sheet_by_name(sheet).to_python(skip_empty_area=False):
                yield sheet, [Line(number, _as_csv(row)) for number, row in enumerate(rows, 1)]


def _as_csv(cells: list[Any]) -> str:
    csv.writer(line := io.StringIO()).writerow(map(_as_text, cells))
    return line.getvalue().replace("\r\n", "\n")


def _as_text(value: Any) -> str:
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)
