"""Parquet and workbooks, which the program `convert` turns into lines of JSON."""

import io
import json
import os
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec

from telescope.errors import UserError
from telescope.events.decoding import MAX_RECORD_BYTES
from telescope.files.formats import convert
from telescope.files.formats.opening import Line, OpenFile, lines_of

PARQUET_MAGIC = b"PAR1"
WORKBOOK_MAGICS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")

# What converting any file may take, and how much more for each of its bytes.
_MEMORY_BYTES, _MEMORY_PER_BYTE = 1_200_000_000, 50
_CPU_SECONDS, _BYTES_PER_SECOND = 10, 100_000
# By default these libraries reserve address space for each core.
_SMALL_RESERVES = {
    "ARROW_DEFAULT_MEMORY_POOL": "system",
    "MALLOC_ARENA_MAX": "1",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
}


def parquet_lines(file: OpenFile) -> Iterator[Line]:
    damaged = "a cut or damaged Parquet file. Copy or export it again."
    return _converted(file, "pyarrow", damaged, "Export it as CSV or JSON.")


def workbook_rows(file: OpenFile) -> Iterator[tuple[str, int, list[str]]]:
    """The sheet, the number and the cells of each row that is not empty."""
    damaged = (
        "an archive, a document, or a locked or damaged workbook. Unpack it, or export it as CSV."
    )
    advice = "Delete any stray cell far from the table, or export it as CSV."
    for line in _converted(file, "python_calamine", damaged, advice):
        if line.problem:
            raise UserError(f"A row of {file.name} cannot be read: {line.problem}.")
        yield json.loads(line.text)


def _converted(file: OpenFile, library: str, damaged: str, advice: str) -> Iterator[Line]:
    if not find_spec(library):
        raise ModuleNotFoundError(f"No module named {library!r}", name=library)
    with file.whole() as source:
        memory = _MEMORY_BYTES + _MEMORY_PER_BYTE * file.packed_bytes
        seconds = _CPU_SECONDS + file.packed_bytes // _BYTES_PER_SECOND
        with subprocess.Popen(
            [sys.executable, "-P", convert.__file__, library, str(memory), str(seconds)],
            stdin=source,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | _SMALL_RESERVES,
        ) as process:
            assert process.stdout
            text = io.TextIOWrapper(file.metered(process.stdout), "utf-8", errors="replace")
            try:
                for line in lines_of(iter(partial(text.readline, MAX_RECORD_BYTES), "")):
                    if line.too_long or line.text.endswith("\n"):  # else the program was stopped
                        yield line
                process.wait()
            finally:
                process.kill()
    if process.returncode == convert.DAMAGED:
        raise UserError(f"{file.name} is {damaged}")
    if process.returncode:
        raise UserError(
            f"{file.name} unpacks to too much: it needs over {memory / 1e9:.1f} GB or {seconds}"
            f" seconds, or is damaged. {advice}"
        )
