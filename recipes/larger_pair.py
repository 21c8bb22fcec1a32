"""Calibrates and measures the built-in `smollm2-1.7b`: python -m recipes.larger_pair --help

The samples are small and the texts short, since the pair is slow on a CPU. A larger sample starts
with the smaller one, which the cache holds.
"""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer
from scipy.stats import mannwhitneyu

from calibrate.data.examples import seeded_share
from calibrate.data.scoring import CachedScoring
from recipes.open_data import (
    BUILT_IN,
    LANGUAGES,
    Row,
    cropped,
    post_of,
    read_corpus,
    take,
    telescope,
    write_rows,
)
from recipes.sources import TEST, is_by_base_model
from telescope.profiles.profile import Profile
from telescope.settings import Settings

NAME = "smollm2-1.7b"
CROPS = (90, 100, 120, 140, 180)  # for both labels alike
SIGNIFICANCE = 0.025

app = typer.Typer()


def sample(rows: list[Row], language: str, label: str, count: int) -> list[Row]:
    own = [
        row
        for row in rows
        if (row["language"], row["label"]) == (language, label) and row.get("task") != "rewrite"
    ]
    return [
        cropped(row, CROPS[int(seeded_share(0, "crop", row["text"]) * len(CROPS))])
        for row in take(own, count, lambda row: row["source"])
    ]


def scorer(profile: Profile) -> Callable[[list[Row]], list[float]]:
    scoring = CachedScoring(profile, Settings.load(markup="plain"))

    def scores(rows: list[Row]) -> list[float]:
        measured = scoring.measure([post_of(row) for row in rows])
        return [each.score for each in measured if each.score is not None]

    return scores


def beats_chance(title: str, human: list[float], generated: list[float]) -> bool:
    test = mannwhitneyu(human, generated, alternative="greater")
    auroc = test.statistic / len(human) / len(generated)
    print(
        f"{title}: AUROC {auroc:.2f}, p {test.pvalue:.3f}, {len(human)} and {len(generated)} texts"
    )
    return bool(test.pvalue < SIGNIFICANCE)


def with_languages(profile: Profile, languages: list[str]) -> Profile:
    scorers = [profile.spec.scorers[0].model_copy(update={"languages": languages})]
    return replace(profile, spec=profile.spec.model_copy(update={"scorers": scorers}), folder=None)


@app.command()
def calibrate(
    data: Path,
    language: Annotated[list[str] | None, typer.Option(help="Try only this. Repeat it.")] = None,
    human: int = 110,
    generated: int = 50,
    work: Path = Path("build/larger-pair"),
) -> None:
    """On the open corpus, for the languages in which it is better than chance."""
    rows, profile = read_corpus(data / "open"), Profile.load(NAME)
    humans = {name: sample(rows, name, "human", human) for name in language or LANGUAGES}
    scores = scorer(with_languages(profile, list(humans)))
    better = [
        name
        for name, own in humans.items()
        if beats_chance(name, scores(own), scores(sample(rows, name, "machine", generated)))
    ]
    del scores  # one copy of the models at a time
    with_languages(profile, better).save(work / NAME)
    texts = write_rows(work / "human.jsonl", [row for name in better for row in humans[name]])
    options = "--markup=plain", "--limit=0", "--overwrite"
    telescope("calibrate", texts, *options, "--profile", work / NAME, "--out", BUILT_IN / NAME)


@app.command()
def measure(data: Path, profile: str = NAME, human: int = 30, generated: int = 20) -> None:
    """On the test sources in English and Spanish, with so many texts of each kind in each."""
    rows = [row for row in read_corpus(data / "unseen") if row["source"] in TEST]
    scores = scorer(Profile.load(profile))

    def scores_of(own: list[Row], label: str, count: int) -> list[float]:
        return scores([row for name in ("en", "es") for row in sample(own, name, label, count)])

    people = scores_of(rows, "human", human)
    for title, is_base in (("Other generators", False), ("Base models", True)):
        own = [row for row in rows if is_by_base_model(row) == is_base]
        beats_chance(title, people, scores_of(own, "machine", generated))


if __name__ == "__main__":
    app()
