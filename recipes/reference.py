"""Calibrates the built-in `smollm2-135m`: python -m recipes.reference CORPUS_FOLDER"""

from pathlib import Path

import typer

from calibrate.data.examples import seeded_share
from recipes.open_data import (
    BUILT_IN,
    LANGUAGES,
    Row,
    cropped,
    read_corpus,
    take,
    telescope,
    write_rows,
)

TEXTS = 600
SHARE = 0.82  # of the groups: the rest are for measuring
# Most posts are short, and the corpus has nothing under 80 characters.
CROPS = (70, 90, 140, 80, 110, 320)


def calibration_rows(corpus: list[Row]) -> list[Row]:
    rows = []
    for language in LANGUAGES:
        humans = [
            row
            for row in corpus
            if (row["language"], row["label"]) == (language, "human")
            and seeded_share(0, "part", row["group"]) < SHARE
        ]
        chosen = take(humans, TEXTS, lambda row: row["source"])
        # Sorted again, so that each source gets every crop.
        chosen.sort(key=lambda row: row["source"])
        rows += [cropped(row, CROPS[at % len(CROPS)]) for at, row in enumerate(chosen)]
    return rows


def main(corpus: Path, work: Path = Path("build/reference")) -> None:
    data = write_rows(work / "calibration.jsonl", calibration_rows(read_corpus(corpus)))
    folder = BUILT_IN / "smollm2-135m"
    telescope(
        "calibrate", data, "--objective=fpr", "--limit=0", "--profile", folder, "--out", folder
    )


if __name__ == "__main__":
    typer.run(main)
