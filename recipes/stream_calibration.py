"""Measures `calibrate` on samples that hold generated posts.

python -m recipes.stream_calibration DATA_FOLDER validation|test

Each human source is a stream, and so are all those of a language together. Nine tenths of its texts
are the sample, and the rest measure false positives, each tenth in turn. The generated posts come
from all the sources of its language.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np
import typer

from calibrate.data.scores import Scores
from calibrate.data.scoring import CachedScoring
from calibrate.fitting.bands import band_of
from calibrate.fitting.conformal import conformal_bands
from calibrate.fitting.contamination import contamination
from recipes.figures import grouped
from recipes.held_out import outside_sample
from recipes.open_data import Row, post_of
from recipes.sources import TEST, VALIDATION
from telescope.profiles.profile import Profile
from telescope.profiles.thresholds import Tail, ThresholdTable
from telescope.settings import Settings

FPR = 0.01
SHARES = (0, 0.005, 0.02, 0.05)
FOLDS, ROUNDS = 10, 3
FEWEST_HUMANS = 150
DECIDED = 20


def streams(rows: Sequence[Row]) -> Iterator[tuple[str, list[Row], list[Row]]]:
    """Each one's name, people's rows and generated rows. A row has its `score` and `tokens`."""
    scored = (row for row in rows if row["score"] is not None)
    for language, own in grouped(scored, lambda row: row["language"]).items():
        humans = [row for row in own if row["label"] == "human"]
        generated = [row for row in own if row["label"] == "machine" and row["task"] == "generate"]
        for name, people in (grouped(humans, lambda row: row["source"]) | {"all": humans}).items():
            if generated and len(people) >= FEWEST_HUMANS:
                yield f"{name} {language}", people, generated


def scores_of(rows: Sequence[Row]) -> Scores:
    score, language, tokens = (
        np.array([row[k] for row in rows]) for k in ("score", "language", "tokens")
    )
    is_machine = np.array([row["label"] == "machine" for row in rows])
    return Scores(score, is_machine, language, tokens, np.arange(len(rows)))


def flagged(sample: Scores, known: np.ndarray, table: ThresholdTable, texts: Scores) -> np.ndarray:
    """Which of `texts` are flagged by thresholds from `sample`, of which `known` are decided."""
    sample = replace(sample, is_machine=sample.is_machine & known)
    set_aside = sample.is_machine if known.all() else contamination(sample, known, table)[1]
    bands = conformal_bands(sample[~set_aside], FPR)
    place = band_of(texts.tokens, [band.min_tokens for band in bands])
    return texts.score < np.array([band.threshold for band in bands])[place]


def measured(people: list[Row], generated: list[Row], table: ThresholdTable) -> np.ndarray:
    """False positives and recall: of a sample known to be clean, at each share, and decided."""
    texts, chance = scores_of(people + generated), np.random.default_rng(0)
    humans, machines = np.arange(len(people)), len(people) + np.arange(len(generated))
    trials = []
    for _ in range(ROUNDS):
        for held in np.array_split(chance.permutation(humans), FOLDS):
            clean = np.setdiff1d(humans, held)
            flags = [flagged(texts[clean], np.ones(len(clean), bool), table, texts)]
            for share in SHARES:
                count = int(len(clean) * share / (1 - share) + chance.random())
                sample = texts[np.append(clean, chance.choice(machines, count, replace=False))]
                known = np.zeros(len(sample), bool)
                flags.append(flagged(sample, known, table, texts))
            offered = contamination(replace(sample, is_machine=known), known, table)[0].order
            known[offered[:DECIDED]] = True
            flags.append(flagged(sample, known, table, texts))
            trials.append([(each[held].mean(), each[machines].mean()) for each in flags])
    return np.mean(trials, axis=0)


def report(rows: Sequence[Row], table: ThresholdTable) -> None:
    table = table.model_copy(update={"tail": table.tail or Tail.of(table.languages.values())})
    headings = ["known clean", *(f"{share:.1%}" for share in SHARES), f"5%, {DECIDED} decided"]
    print(f"False positives, set for {FPR:.0%}, and recall. By the share that is generated:")
    print(f"{'':36}" + "".join(f"{heading:>16}" for heading in headings))

    def show(name: str, figures: np.ndarray) -> None:
        print(f"{name:36}" + "".join(f"{fpr:9.2%}{recall:7.1%}" for fpr, recall in figures))

    sources = []
    for name, people, generated in streams(rows):
        figures = measured(people, generated, table)
        show(f"{name} ({len(people)})", figures)
        sources += [] if name.startswith("all ") else [figures]
    show(f"mean of {len(sources)} sources", np.mean(sources, axis=0))


def main(
    data: Path, sources: Literal["validation", "test"], profile: str = "default", humans: int = 200
) -> None:
    """`humans` is of each source and language."""
    loaded = Profile.load(profile)
    rows = outside_sample(data, TEST if sources == "test" else VALIDATION, human_texts=10**6)
    rows = [row for row in rows if row["label"] == "human" or row["task"] == "generate"]
    languages = {row["language"] for row in rows if row["label"] == "machine"}
    cells = grouped(rows, lambda row: (row["source"], row["language"], row["label"]))
    rows = [row for (_, code, _), own in cells.items() if code in languages for row in own[:humans]]
    posts = [post_of(row) for row in rows]
    found = CachedScoring(loaded, Settings.load()).measure(posts)
    scored = zip(rows, found, strict=True)
    report([row | {"score": m.score, "tokens": m.tokens} for row, m in scored], loaded.thresholds)


if __name__ == "__main__":
    typer.run(main)
