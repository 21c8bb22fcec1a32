"""Measures a profile on held-out texts: python -m recipes.measures --help

Choose only with `outside DATA validation` and `left-out`. Run the rest once, after choosing.
"""

import random
from collections import Counter
from collections.abc import Callable, Sequence
from enum import StrEnum
from functools import cache
from pathlib import Path
from statistics import fmean

import typer

from calibrate.data.scoring import CachedScoring
from calibrate.data.turns import in_turn
from calibrate.training.noise import with_junk_words, with_slips
from recipes import held_out
from recipes.corpus_rows import split
from recipes.figures import false_positives, generated_sources, grouped, mean_of
from recipes.open_data import Cascade, Row, cropped, post_of, read_corpus, take
from recipes.sources import TEST, VALIDATION
from telescope.profiles.profile import Profile
from telescope.scoring.judging import judge
from telescope.settings import Settings
from telescope.text.accents import without_accents

app = typer.Typer(add_completion=False)

STRICT_FPR = 0.001
NOISES: dict[str, Callable[[str], str]] = {
    "capitals": str.upper,
    "junk words": lambda text: with_junk_words(text, random.Random(text)),
    "dropped accents": without_accents,
    "typing slips": lambda text: with_slips(text, random.Random(text)),
}


class Sources(StrEnum):
    VALIDATION = "validation"
    TEST = "test"


@cache
def _loaded(name: str) -> tuple[Profile, CachedScoring]:
    profile = Profile.load(name)
    return profile, CachedScoring(profile, Settings.load())


def judged(rows: Sequence[Row], name: str, cascade: bool = False) -> list[Row]:
    profile, scoring = _loaded(name)
    posts = [post_of(row) for row in rows]
    table = profile.thresholds
    found = scoring.pipeline.measure(posts, table.cascade_cut if cascade else None)
    tables = {"flagged": table, "strictly": table.at_fpr(STRICT_FPR)}
    return [
        row
        | {"score": each.score, "tokens": each.tokens}
        | {key: judge(each, own).label == "machine" for key, own in tables.items()}
        for row, each in zip(rows, found, strict=True)
    ]


def flagged(rows: Sequence[Row]) -> str:
    count = sum(row["flagged"] for row in rows)
    return f"{count} of {len(rows)} ({count / max(1, len(rows)):.1%})"


def report(rows: list[Row], profile: str, sizes: Counter[str], cascade: bool) -> None:
    rows = judged(rows, profile, cascade)
    strict = [row | {"flagged": row["strictly"]} for row in rows]
    for title, rewrites in (("Generated", False), ("Rewrites", True)):
        if generated_sources(rows, rewrites):
            print(f"{title}: texts, AUROC, recall, recall at {STRICT_FPR:.1%}")
            usual, rare = (generated_sources(each, rewrites) for each in (rows, strict))
            usual["mean"], rare["mean"] = mean_of(usual), mean_of(rare)
            for name, found in usual.items():
                figures = f"{found.auroc:.3f} {found.recall:6.1%} {rare[name].recall:6.1%}"
                print(f"  {name:26}{found.texts:5} {figures}")
    usual, rare = false_positives(rows, sizes), false_positives(strict, sizes)
    print(f"Human: texts, false positives, those at {STRICT_FPR:.1%}")
    for name, (texts, rate) in usual.items():
        print(f"  {name:26}{texts:5} {rate:6.1%} {rare[name][1]:6.2%}")
    means = (fmean(rate for _, rate in each.values()) for each in (usual, rare))
    print(f"  {'mean':31}", *(f"{mean:6.2%}" for mean in means))
    if not cascade:
        found = [row for row in rows if row["flagged"] and row["label"] == "machine"]
        print(f"The cascade keeps {flagged(judged(found, profile, cascade=True))} true flags")


@app.command()
def outside(
    data: Path, sources: Sources, profile: str = "default", cascade: Cascade = False
) -> None:
    """Sources that the profile has never seen, and base models' continuations."""
    names, humans, files = (
        (TEST, 200, "test") if sources is Sources.TEST else (VALIDATION, 100, "calibration")
    )
    sizes = Counter(r["source"] for r in read_corpus(data / "unseen") if r["label"] == "human")
    report(held_out.outside_sample(data, names, humans), profile, sizes, cascade)
    report(held_out.continuations(data, files), profile, Counter(), cascade)


@app.command()
def left_out(data: Path, profile: str, cascade: Cascade = False) -> None:
    """The open sources that the trial profile of `recipes.default` has not read."""
    sizes = Counter(r["source"] for r in read_corpus(data / "open") if r["label"] == "human")
    report(held_out.left_out_sample(data), profile, sizes, cascade)


@app.command()
def languages(data: Path, profile: str = "default", cascade: Cascade = False) -> None:
    """One model's posts in each language. In the three smaller ones, other models' and people's."""
    held = [row for row in split(read_corpus(data / "open"))[1] if row["label"] == "machine"]
    written = take((r for r in held if r["source"] == "written"), 360, lambda r: r["language"])
    others = [r for r in held if r["source"] != "written" and r["language"] in ("ca", "gl", "eu")]
    others = take(in_turn(others, lambda r: r["source"]), 180, lambda r: r["language"])
    sets = {
        "written": [cropped(row, held_out.POST_CHARACTERS) for row in written],
        "other models": [cropped(row, held_out.POST_CHARACTERS) for row in others],
        "real posts": held_out.real_posts(data, 450),
    }
    for name, rows in sets.items():
        rows = judged(rows, profile, cascade)
        print(f"{name}: {flagged(rows)} flagged")
        for language, own in grouped(rows, lambda row: row["language"]).items():
            print(f"  {language}: {flagged(own)}")


@app.command()
def noise(data: Path, profile: str = "default", posts: int = 40) -> None:
    """How many flags outlast each kind of noise."""
    rows = [row for row in held_out.outside_sample(data, TEST, 0) if row["label"] == "machine"]
    rows = [row for row in judged(rows, profile) if row["flagged"]]
    rows = take(rows, posts, lambda row: (row["source"], row["language"]))
    for name, edit in NOISES.items():
        changed = [row | {"text": edit(row["text"]), "language": None} for row in rows]
        print(f"{name}: {flagged(judged(changed, profile))} stay flagged")


if __name__ == "__main__":
    app()
