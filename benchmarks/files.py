"""Times the reading of made-up posts in each format: python benchmarks/files.py"""

import argparse
import csv
import json
import tempfile
import time
from pathlib import Path

import pyarrow.json
import pyarrow.parquet

from telescope.files import InputFile

TEXT = 'Me dijo "mañana te llamo", y aquí sigo esperando desde el martes con el móvil en la mano.'


def write_files(folder: Path, count: int) -> list[Path]:
    lines, array, table, parquet = (folder / f"a.{s}" for s in ("jsonl", "json", "csv", "parquet"))
    rows = [{"id": f"p-{n}", "author": n % 999, "text": f"{n} {TEXT}"} for n in range(count)]
    with lines.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    array.write_text(json.dumps(rows, ensure_ascii=False), "utf-8")
    with table.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([rows[0], *(row.values() for row in rows)])
    pyarrow.parquet.write_table(pyarrow.json.read_json(lines), parquet)
    return [lines, array, table, parquet]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=300_000)
    with tempfile.TemporaryDirectory() as folder:
        for path in write_files(Path(folder), parser.parse_args().rows):
            started = time.process_time()
            rows = sum(1 for _ in InputFile(path).rows("text"))
            print(f"{path.suffix}: {rows / (time.process_time() - started):,.0f} rows a second")


if __name__ == "__main__":
    main()
