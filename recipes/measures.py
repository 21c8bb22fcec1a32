"""Measures a profile on held-out texts: python -m recipes.measures --help

Choose only with `outside DATA choosing`. Run the rest once, when the choosing is over.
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
from calibrate.training.noise import with_junk_words, with_slips, without_accents
from recipes import held_out
from recipes.figures import false_positives, generated_sources, grouped, mean_of
from recipes.open_data import Row, cropped, read_corpus, take
from recipes.sources import TEST, VALIDATION
from telescope.post import Post
from telescope.profiles.profile import Profile
from telescope.scoring.judging import judge
from telescope.settings import Settings
from tests.support.tricks import TRICKS

app = typer.Typer(add_completion=False)

_CYRILLIC = str.maketrans("aceopxyACEOPT", "асеорхуАСЕОРТ")
DISGUISES: dict[str, Callable[[str], str]] = {
    "look-alike letters": lambda text: text.translate(_CYRILLIC),
    "zero-width characters": lambda text: text.replace("e", "e\u200b"),
    **TRICKS,
    "capitals": str.upper,
    "junk words": lambda text: with_junk_words(text, random.Random(text)),
    "dropped accents": lambda text: without_accents(text, random.Random(text)),
    "typing slips": lambda text: with_slips(text, random.Random(text)),
}


class Half(StrEnum):
    CHOOSING = "choosing"
    FINAL = "final"


@cache
def _loaded(name: str) -> tuple[Profile, CachedScoring]:
    profile = Profile.load(name)
    return profile, CachedScoring(profile, Settings.load())


def judged(rows: Sequence[Row], name: str, cascade: bool = False) -> list[Row]:
    profile, scoring = _loaded(name)
    posts = [Post(row["text"], language=row["language"]) for row in rows]
    table = profile.thresholds
    found = (
        scoring.pipeline.measure(posts, table.cascade_cut) if cascade else scoring.measure(posts)
    )
    return [
        row | {"score": each.score, "tokens": each.tokens, "flagged": verdict.label == "machine"}
        for row, each in zip(rows, found, strict=True)
        for verdict in [judge(each, table)]
    ]


def flagged(rows: Sequence[Row]) -> str:
    count = sum(row["flagged"] for row in rows)
    return f"{count} of {len(rows)} ({count / max(1, len(rows)):.1%})"


def report(rows: list[Row], profile: str, sizes: Counter[str]) -> None:
    rows = judged(rows, profile)
    for title, rewrites in (("Generated", False), ("Rewrites", True)):
        if sources := generated_sources(rows, rewrites):
            print(f"{title}: texts, AUROC, recall")
            for name, found in (sources | {"mean": mean_of(sources)}).items():
                print(f"  {name:26}{found.texts:5} {found.auroc:.3f} {found.recall:6.1%}")
    rates = false_positives(rows, sizes)
    print("Human: texts, false positives")
    for name, (texts, rate) in rates.items():
        print(f"  {name:26}{texts:5} {rate:6.1%}")
    print(f"  {'mean':31} {fmean(rate for _, rate in rates.values()):6.1%}")
    found = [row for row in rows if row["flagged"] and row["label"] == "machine"]
    print(f"The cascade keeps {flagged(judged(found, profile, cascade=True))} true flags\n")


@app.command()
def outside(data: Path, half: Half, profile: str = "default") -> None:
    """Sources that the profile has never seen, and base models' continuations."""
    sources, humans, part = (
        (TEST, 200, "test") if half is Half.FINAL else (VALIDATION, 100, "calibration")
    )
    corpus = read_corpus(data / "unseen")
    sizes = Counter(row["source"] for row in corpus if row["label"] == "human")
    report(held_out.outside_sample(data, sources, humans), profile, sizes)
    report(held_out.continuations(data, part), profile, Counter())


@app.command()
def known(data: Path, profile: str = "default", real_posts: int = 450) -> None:
    """The test groups of `written`, and people's posts in the three smaller languages."""
    written = [row for row in held_out.open_test_part(data) if row["source"] == "written"]
    sets = {
        "written": [cropped(row, held_out.POST_CHARACTERS) for row in written],
        "real posts": held_out.real_posts(data, real_posts),
    }
    for name, rows in sets.items():
        rows = judged(rows, profile)
        print(f"{name}: {flagged(rows)} flagged")
        for language, own in grouped(rows, lambda row: row["language"]).items():
            print(f"  {language}: {flagged(own)}")


@app.command()
def disguises(data: Path, profile: str = "default", posts: int = 50, long: int = 24) -> None:
    """How many flags outlast each disguise, and a human opening."""
    rows = [row for row in held_out.outside_sample(data, TEST, 0) if row["label"] == "machine"]
    rows = [row for row in judged(rows, profile) if row["flagged"]]
    rows = take(rows, posts, lambda row: (row["source"], row["language"]))
    for name, disguise in DISGUISES.items():
        changed = [row | {"text": disguise(row["text"]), "language": None} for row in rows]
        print(f"{name}: {flagged(judged(changed, profile))} stay flagged")

    alone, opened = zip(*held_out.long_texts(held_out.open_test_part(data), long), strict=True)
    alone = judged(alone, profile)
    kept = judged([row for row, own in zip(opened, alone, strict=True) if own["flagged"]], profile)
    print(f"Long texts: {flagged(alone)} flagged. After a human opening, {flagged(kept)} stay.")


if __name__ == "__main__":
    app()
