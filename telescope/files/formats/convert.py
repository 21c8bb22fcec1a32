"""A program that writes the rows of the Parquet file or workbook on its input as JSON Lines.

It runs in a process of its own, with limits on memory and time. Both formats can declare sizes
that their libraries allocate at once, and a failed allocation in native code ends the process.
It imports nothing of Telescope's, so that it starts quickly.
"""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

DAMAGED, TOO_LARGE = 3, 4  # exit statuses

_EXACT_IN_A_SPREADSHEET = 10**15


def parquet_rows() -> Iterator[dict[str, Any]]:
    import pyarrow.parquet

    table = pyarrow.parquet.ParquetFile(sys.stdin.buffer, buffer_size=2**20, pre_buffer=False)
    for batch in table.iter_batches(64, use_threads=False):
        for index, column in enumerate(batch.schema):
            if pyarrow.types.is_timestamp(column.type):  # Python's has no nanoseconds
                batch = batch.set_column(index, column.name, batch[index].cast("string"))
        yield from batch.to_pylist()


def workbook_rows() -> Iterator[tuple[str, int, list[str]]]:
    """The sheet, the number and the cells of each row that is not empty."""
    from python_calamine import CalamineWorkbook

    book = CalamineWorkbook.from_filelike(sys.stdin.buffer)
    for name in book.sheet_names:
        if (sheet := book.get_sheet_by_name(name)).start is None:
            continue
        for number, cells in enumerate(sheet.iter_rows(), 1):
            if cells.count("") < len(cells):
                last = max(index for index, cell in enumerate(cells) if cell != "")
                yield name, number, [_cell_text(cell) for cell in cells[: last + 1]]


def _cell_text(value: Any) -> str:
    if isinstance(value, datetime):  # a fraction of a day is not exact
        return str((value + timedelta(seconds=0.5)).replace(microsecond=0))
    if isinstance(value, int | float) and abs(value) >= _EXACT_IN_A_SPREADSHEET:
        return f"{value:.14E}"  # as the spreadsheet shows it, so that it cannot pass for an id
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _as_text(value: Any) -> str:
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def _limit(memory_bytes: int, seconds: int) -> None:
    import resource

    limits = {resource.RLIMIT_AS: memory_bytes, resource.RLIMIT_CPU: seconds}
    for kind, most in (limits | {resource.RLIMIT_CORE: 0}).items():
        with suppress(ValueError, OSError):  # a lower limit holds already
            resource.setrlimit(kind, (most, most))


def main(library: str, memory_bytes: str, seconds: str) -> int:
    with suppress(ModuleNotFoundError):  # Windows has no such limits
        _limit(int(memory_bytes), int(seconds))
    os.lseek(sys.stdin.fileno(), 0, os.SEEK_SET)
    encode = json.JSONEncoder(ensure_ascii=False, default=_as_text).encode
    try:
        for row in parquet_rows() if library == "pyarrow" else workbook_rows():
            sys.stdout.buffer.write(encode(row).encode(errors="replace") + b"\n")
    except MemoryError:
        return TOO_LARGE
    except BaseException as error:  # a panic in Rust is no Exception
        return TOO_LARGE if "limit exceeded" in str(error) else DAMAGED
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
