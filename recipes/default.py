"""Rebuilds the built-in `default`: python -m recipes.default CORPUS_FOLDER

It needs Apertium with its es-gl, pt-gl, es-pt, spa-cat and por-cat data. Run it again to resume.
"""

import json
import shutil
from pathlib import Path

import typer

from calibrate.data.examples import seeded_share
from recipes.open_data import (
    BUILT_IN,
    LANGUAGES,
    Row,
    cropped,
    part_of,
    read_corpus,
    take,
    telescope,
    write_rows,
)
from recipes.translation import translated

MODEL_CARD = "README.md"
MODEL_WRITTEN = Path(__file__).with_name("model-written") / "posts.jsonl"

# The most training rows of each source, human and generated. Quiz answers are held down, or the
# domain would predict the label. `maide_up` and `fast_detect_gpt` stay unknown to the profile.
QUOTAS = {
    "written": (0, 4000),
    "truthfulqa_multi": (350, 750),
    "language_confusion": (0, 450),
    "omgeval": (0, 150),
    "evobench": (220, 500),
    "l2r": (280, 400),
    "imbd": (330, 380),
    "told_br": (750, 0),
    "decide_madrid": (750, 0),
    "goemotions": (500, 0),
    "ud_ewt": (480, 0),
    "ntrex": (1450, 0),
    "sib200": (650, 0),
    "softcatala": (220, 0),
    "sli_galician": (450, 0),
    "ud_bosque": (260, 0),
    "essay_br": (170, 0),
    "xquad": (80, 0),
}
INFORMAL = ("social", "civic", "forum", "review")
# From, to, and the rows of each label.
TRANSLATIONS = (
    ("es", "gl", 200),
    ("pt", "gl", 170),
    ("es", "ca", 200),
    ("pt", "ca", 100),
    ("pt", "es", 170),
)

ENCODER_TEXTS = 40_000  # about three passes, each cut and retyped another way

CALIBRATION_TEXTS = 600
CALIBRATION_TRANSLATIONS = 100
CALIBRATION_CROPS = (90, 140, 280, 110, 180, 450)


def _known(corpus: list[Row], part: str) -> list[Row]:
    return [row for row in corpus if row["source"] in QUOTAS and part_of(row) == part]


def _translations(rows: list[Row], label: str, most: int | None = None) -> list[Row]:
    made = []
    for source, target, count in TRANSLATIONS:
        informal = [
            row
            for row in rows
            if (row["language"], row["label"]) == (source, label) and row["domain"] in INFORMAL
        ]
        informal.sort(key=lambda row: seeded_share(0, target, row["text"]))
        made += translated([cropped(row, 500) for row in informal[: most or count]], source, target)
    return made


def training_rows(corpus: list[Row]) -> list[Row]:
    ours = map(json.loads, MODEL_WRITTEN.read_text("utf-8").splitlines())
    pool = _known(
        [row | {"label": "machine", "source": "written"} for row in ours] + corpus, "train"
    )
    rows = []
    for source, quotas in QUOTAS.items():
        for label, quota in zip(("human", "machine"), quotas, strict=True):
            own = [row for row in pool if (row["source"], row["label"]) == (source, label)]
            rows += take(own, quota, lambda row: (row["language"], row["domain"]))
    return rows + _translations(pool, "human") + _translations(pool, "machine")


def calibration_rows(corpus: list[Row]) -> list[Row]:
    humans = [row for row in _known(corpus, "calibration") if row["label"] == "human"]
    humans += _translations(humans, "human", CALIBRATION_TRANSLATIONS)

    def kind(row: Row) -> tuple[str, str, bool]:
        # Informal sources count twice: they are the most like what the profile will judge.
        second = row["domain"] in INFORMAL and seeded_share(0, "kind", row["text"]) < 0.5
        return row["source"], row["domain"], second

    rows = []
    for language in LANGUAGES:
        own = [row for row in humans if row["language"] == language]
        chosen = sorted(take(own, CALIBRATION_TEXTS, kind), key=kind)
        crops = CALIBRATION_CROPS
        rows += [cropped(row, crops[at % len(crops)]) for at, row in enumerate(chosen)]
    return rows


def main(corpus: Path, work: Path = Path("build/default")) -> None:
    rows = read_corpus(corpus)
    training = write_rows(work / "train.jsonl", training_rows(rows))
    calibration = write_rows(work / "calibration.jsonl", calibration_rows(rows))
    profile = work / "profile"
    shutil.rmtree(profile, ignore_errors=True)
    recipe = "--recipe=fused", "--profile=smollm2-135m", f"--encoder-texts={ENCODER_TEXTS}"
    telescope("train", training, *recipe, "--limit=0", "--out", profile)
    telescope(
        "calibrate", calibration, "--fpr=0.01", "--limit=0", "--profile", profile, "--out", profile
    )
    shutil.copy(BUILT_IN / "default" / MODEL_CARD, profile)
    shutil.rmtree(BUILT_IN / "default")
    shutil.copytree(profile, BUILT_IN / "default")


if __name__ == "__main__":
    typer.run(main)
