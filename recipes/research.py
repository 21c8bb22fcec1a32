"""Trains and measures both recipes on AuTexTification: python -m recipes.research DATA_FOLDER

Its licence is non-commercial, so nothing fitted here ships. Run it again to resume.
"""

from pathlib import Path

import typer

from recipes.held_out import read_research
from recipes.open_data import take, telescope, write_rows

PAPER = ("--recipe=paper", "--steps=60", "--top-layers=6", "--learning-rate=0.001", "--limit=2400")
# Both labels came through one pipeline, so their typing is evidence and is left as it is.
FUSED = ("--recipe=fused", "--no-vary", "--encoder-texts=10000", "--steps=60", "--held-out=800")


def main(data: Path, work: Path = Path("build/research")) -> None:
    def part(language: str, name: str, most: int | None = None) -> Path:
        rows = read_research(data, language, name)
        chosen = take(rows, most or len(rows), lambda row: row["label"])
        return write_rows(work / f"{language}-{name}.jsonl", chosen)

    training = [part(language, "train") for language in ("es", "en")]
    calibration = [part(language, "calibration", 500) for language in ("es", "en")]
    test = [part(language, "test", 1000) for language in ("es", "en")]
    fused, paper, zero_shot = (work / name for name in ("fused", "paper", "zero-shot"))
    calibrate = ("calibrate", "--objective=f1", "--limit=0")

    telescope("train", *training, *FUSED, "--limit=0", "--profile=smollm2-135m", "--out", fused)
    telescope(*calibrate, *calibration, "--profile", fused, "--out", fused)
    telescope("evaluate", *test, "--limit=0", "--no-schemes", "--profile", fused)

    telescope("train", training[0], *PAPER, "--profile=smollm2-135m", "--out", paper)
    telescope(*calibrate, calibration[0], "--profile", paper, "--out", paper)
    telescope(*calibrate, calibration[0], "--profile=smollm2-135m", "--out", zero_shot)
    profiles = [f"--profile={each}" for each in (zero_shot, paper, fused)]
    telescope("evaluate", test[0], "--limit=0", *profiles, "--report", work / "report.html")


if __name__ == "__main__":
    typer.run(main)
