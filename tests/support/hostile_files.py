"""Small files that unpack to gigabytes, and seeded damage to sound ones.

`python -m tests.support.hostile_files FIRST_SEED COUNT` reads that many damaged files under the
caps, and fails at the first that gives anything but posts or a one-line error.
"""

import bz2
import contextlib
import gzip
import io
import json
import lzma
import random
import re
import resource
import signal
import sys
import tempfile
import zipfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet
import xlsxwriter
import zstandard

from telescope.errors import UserError
from telescope.files import InputFile, PostFields, posts_of

ADDRESS_SPACE, CPU_SECONDS = 2_000_000_000, 30
SHEET = "xl/worksheets/sheet1.xml"


def capped():
    """Processor time stands in for the clock, which a busy machine would stretch."""
    resource.setrlimit(resource.RLIMIT_AS, (ADDRESS_SPACE, ADDRESS_SPACE))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))


def parquet(table, **options):
    pyarrow.parquet.write_table(table, written := io.BytesIO(), **({"row_group_size": 2} | options))
    return written.getvalue()


def workbook(**sheets):
    options = {"default_date_format": "yyyy-mm-dd hh:mm", "in_memory": True}
    with xlsxwriter.Workbook(written := io.BytesIO(), options) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return written.getvalue()


def rezipped(archive, name, change):
    with (
        zipfile.ZipFile(io.BytesIO(archive)) as old,
        zipfile.ZipFile(written := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as new,
    ):
        for each in old.namelist():
            new.writestr(each, change(old.read(each)) if each == name else old.read(each))
    return written.getvalue()


def endless(filler, start=b"", pack=gzip.compress):
    """4 GB, as members of 4 MB."""
    return pack(start) + pack(filler * (4_000_000 // len(filler))) * 1000


def _dictionary(length, rows):
    column = pa.DictionaryArray.from_arrays(pa.repeat(0, rows), ["a" * length])
    options = {"row_group_size": rows, "compression": "zstd", "store_schema": False}
    return parquet(pa.table({"text": column}), dictionary_pagesize_limit=2**30, **options)


def _far_cell(place):
    cell = b'<row r="%b"><c r="%b"><v>1</v></c></row></sheetData>' % (place[-7:], place)
    book = workbook(posts=[["text"], ["hola"]])
    return rezipped(book, SHEET, lambda xml: xml.replace(b"</sheetData>", cell))


def _shared_string():
    book = workbook(posts=[["text"], *[["@"]] * 2000])
    return rezipped(book, "xl/sharedStrings.xml", lambda xml: xml.replace(b"@", b"a" * 4_000_000))


_WIDE = b"text," + b",".join(b"c%d" % number for number in range(16_000)) + b"\n"
BOMBS = {
    "huge-value.parquet": lambda: _dictionary(50_000_000, 1000),
    "large-value.parquet": lambda: _dictionary(500_000, 100_000),
    "many-rows.parquet": lambda: _dictionary(1, 20_000_000),
    "far-cell.xlsx": lambda: _far_cell(b"XFD1048576"),
    "shared-string.xlsx": _shared_string,
    "tabs.gz": lambda: endless(b"\t"),
    "tabs.tsv.gz": lambda: endless(b"\t" * 999 + b"\n", b"id\ttext\n"),
    "spaces.gz": lambda: endless(b" "),
    "line-ends.gz": lambda: endless(b"\r\n"),
    "line-ends.csv.gz": lambda: endless(b"\r\n", b"id,text\r\n"),
    "parquet.gz": lambda: endless(b"\0", b"PAR1"),
    "workbook.xz": lambda: endless(b"\0", b"PK\x03\x04", lzma.compress),
    "one-line.bz2": lambda: endless(b"a", pack=bz2.compress),
    "rows.zst": lambda: endless(b"a\n", pack=zstandard.compress),
    "rows.jsonl.gz": lambda: endless(b'{"text": "%b"}\n' % ("😀" + "a" * 300).encode()),
    "broken-rows.jsonl.gz": lambda: endless(b"x\n", b'{"text": "a"}\n'),
    "lists.jsonl.gz": lambda: endless(b'{"text": "a", "b": [%b[]]}\n' % (b"[]," * 100_000)),
    "numbers.json.gz": lambda: endless(b"0,", b'{\n"a": ['),
    "array.json.gz": lambda: endless(b'{"text":"a"},', b"["),
    "open-quotes.csv.gz": lambda: endless(b'a","b\n', b"id,text\n"),
    "wide.csv.gz": lambda: endless(b"a" + b"," * 16_000 + b"\n", _WIDE),
}

_ROWS = [
    {"id": "1", "text": 'Dijo: "sí"\ny se fue', "time": "05/03/2024 18:30", "lang": "es"},
    {"id": "2", "text": "Bon dia 😀", "time": "25/03/2024", "lang": "català"},
]
_TABLE = [list(_ROWS[0]), *(list(row.values()) for row in _ROWS)]
_CSV = "".join(",".join(json.dumps(cell) for cell in row) + "\n" for row in _TABLE).encode()
_SOUND = {
    "a.csv": _CSV,
    "a.tsv": _CSV.replace(b'","', b"\t").replace(b'"', b""),
    "a.txt": _CSV.replace(b'","', b'" "'),
    "a.jsonl": "\n".join(map(json.dumps, _ROWS)).encode(),
    "a.json": json.dumps(_ROWS, indent=1).encode(),
    "wrapped.json": json.dumps({"a": [{"b": [1]}, 2.5], "rows": _ROWS}, indent=1).encode(),
}
_PIECES = [
    *(bytes([byte]) for byte in b'"\\,;\t\r\n\0\xff[]{}: 9'),
    *(b'{"a":', b"\\ud83d", b"1e999", b"text", b"\xef\xbb\xbf", b"PAR1", b"\xff\xff\xff\x7f"),
]
_PACKERS = [gzip.compress, bz2.compress, lzma.compress, zstandard.compress]


def _damaged(content, dice):
    for _ in range(dice.randint(1, 3)):
        start = dice.randrange(len(content) + 1)
        end = start + dice.choice([0, 1, 4, 40])
        piece = dice.choice([*_PIECES, b"", content[start:end], dice.randbytes(end - start)])
        content = content[:start] + piece * dice.choice([1, 1, 1, 1, 200, 20_000]) + content[end:]
    return content


def _overwritten(content, dice):
    """In place, so that offsets still hold and the library gets past the footer."""
    changed = bytearray(content)
    for _ in range(dice.randint(1, 4)):
        changed[dice.randrange(4, len(content) - 8)] = dice.choice(
            [0, 127, 255, dice.randrange(256)]
        )
    return bytes(changed)


def damaged_file(seed):
    dice = random.Random(seed)
    if (lot := dice.random()) < 0.01:
        return "a.parquet", _overwritten(parquet(pa.Table.from_pylist(_ROWS)), dice)
    if lot < 0.02:

        def change(xml):
            return re.sub(rb"\d+", lambda n: n[0] * dice.choice([1] * 20 + [3, 6, 12]), xml)

        return "a.xlsx", rezipped(workbook(posts=_TABLE), SHEET, change)
    name = dice.choice(list(_SOUND))
    content = _damaged(_SOUND[name], dice)
    if lot < 0.2:
        content = dice.choice(_PACKERS)(content)
        content = _damaged(content, dice) if lot < 0.1 else content
    return name, content


def fuzz(seeds, folder):
    """Returns how many files gave posts."""
    fields, read = PostFields(language="lang", author="id", time="time"), 0
    for seed in seeds:
        name, content = damaged_file(seed)
        (path := Path(folder, name)).write_bytes(content)
        file = InputFile(path, rows="rows" if name == "wrapped.json" and seed % 4 else None)
        signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)  # its signal ends the process
        try:
            with contextlib.redirect_stderr(io.StringIO()):
                texts = [post.text.encode() for post in posts_of(file, fields)]
            read += bool(texts)
        except UserError as error:
            assert "\n" not in str(error), seed
        except Exception as error:
            raise AssertionError(f"seed {seed}") from error
    return read


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:])
    resource.setrlimit(resource.RLIMIT_AS, (ADDRESS_SPACE, ADDRESS_SPACE))
    with tempfile.TemporaryDirectory() as scratch:
        print(fuzz(range(first, first + count), scratch))
