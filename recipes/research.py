"""Measures the paper's steps on AuTexTification: python -m recipes.research DATA_FOLDER

Its licence is non-commercial, so nothing fitted here ships. Run it again to resume.
"""

from pathlib import Path

import typer

from recipes.held_out import read_research
from recipes.open_data import take, telescope, write_rows

PAPER = ("--recipe=paper", "--steps=60", "--top-layers=6", "--learning-rate=0.001", "--limit=2400")


def main(data: Path, work: Path = Path("build/research")) -> None:
    def part(name: str, most: int | None = None) -> Path:
        rows = read_research(data, "es", name)
        chosen = take(rows, most or len(rows), lambda row: row["label"])
        return write_rows(work / f"es-{name}.jsonl", chosen)

    paper, zero_shot = work / "paper", work / "zero-shot"
    calibrate = ("calibrate", part("calibration", 500), "--objective=f1", "--limit=0")
    telescope("train", part("train"), *PAPER, "--profile=smollm2-135m", "--out", paper)
    telescope(*calibrate, "--profile", paper, "--out", paper)
    telescope(*calibrate, "--profile=smollm2-135m", "--out", zero_shot)
    options = "--limit=0", f"--profile={zero_shot}", f"--profile={paper}"
    telescope("evaluate", part("test", 1000), *options, "--report", work / "report.html")


if __name__ == "__main__":
    typer.run(main)
