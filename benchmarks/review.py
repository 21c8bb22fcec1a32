"""Times `review` on made-up verdicts: python -m benchmarks.review --help"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import typer

from benchmarks.accounts import made_up


def main(verdicts: int = 1_000_000, authors: int = 100_000, per_day: int = 100) -> None:
    """The time and peak memory of `telescope review --json`, on a month of verdicts."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "verdicts.jsonl")
        with path.open("w") as lines:
            lines.writelines(each.to_json() + "\n" for each in made_up(verdicts, authors))
        started = time.perf_counter()
        command = [sys.executable, "-m", "telescope", "review", path, "--json"]
        process = subprocess.Popen([*command, f"--per-day={per_day}"], stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    print(
        f"{verdicts:,} verdicts of {authors:,} authors: {time.perf_counter() - started:.1f} s"
        f" ({usage.ru_utime + usage.ru_stime:.1f} s of CPU), {usage.ru_maxrss / 1024:.0f} MB"
    )


if __name__ == "__main__":
    typer.run(main)
