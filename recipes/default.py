"""Rebuilds the built-in `default` from the public base models: python -m recipes.default DATA

It needs Apertium with its es-gl, pt-gl, es-pt and spa-cat data. What the models compute is cached,
so run it again to resume. `--trial` stops at the profile that has not read the left-out sources.
"""

import shutil
from collections.abc import Sequence
from pathlib import Path

import typer

from calibrate.data.examples import Example
from calibrate.data.samples import Sample
from calibrate.data.scoring import CachedScoring
from calibrate.fitting.calibration import Calibration, Goal, calibrated_on_sample
from calibrate.training.fused import FusedRecipe, Plan, train_fused
from calibrate.training.pair import PairOptions
from calibrate.training.passes import Draw
from calibrate.training.run import TrainingRun
from recipes import accounts, held_out
from recipes.continuations import SMOLLM2, continued
from recipes.corpus_rows import (
    POSTS,
    generated_rows,
    human_rows,
    long_human_rows,
    split,
    training_rows,
)
from recipes.open_data import BUILT_IN, Row, read_corpus
from recipes.sources import LEFT_OUT
from recipes.unknown_sources import shift, shifted
from recipes.without_pair import measured_without_pair
from telescope.profiles.profile import Profile
from telescope.settings import Settings
from telescope.text.sameness import text_digest

MODEL_CARD = "README.md"

RECIPE = FusedRecipe(SMOLLM2, pair=PairOptions(steps=32))
FIRST_PASS, SECOND_PASS, THIRD_PASS = 16_000, 10_000, 9_000  # excerpts of each reading
HELD_HUMAN, HELD_GENERATED = 150, 700  # for the combiner: of each language, and of all
CALIBRATION = {"es": 3100, "pt": 3100, "en": 3100, "ca": 800, "gl": 800, "eu": 800}
LONG_TEXTS = 110  # of each language
FPR = 0.01
# It leaves a tenth of the false positives to the pair, which calibration does not run.
PAIR_SHIFT = 0.04
# Later passes widen the gap that the trial shows. This holds the validation sources to the rate.
LEAST_SHIFT = 0.1


def examples(rows: Sequence[Row]) -> list[Example]:
    return [
        Example(r["text"], r["label"], r["language"], r["group"], columns={"source": r["source"]})
        for r in rows
    ]


def known(rows: Sequence[Row]) -> list[Row]:
    """Less the left-out sources and their translations."""
    return [row for row in rows if row.get("origin", row["source"]) not in LEFT_OUT]


def passes(rows: Sequence[Row]) -> list[list[Draw]]:
    """The third is two readings: one without `written`, and one with nearly all of it.

    That is the only source of generated posts in the smaller languages.
    """
    without = [row for row in rows if row["source"] != "written"]
    written = [
        row | {"source": f"{row['generator']}, {'post' if row['domain'] in POSTS else 'article'}"}
        for row in rows
        if row["source"] == "written"
    ]
    return [
        [Draw(examples(known(rows)), FIRST_PASS)],
        [Draw(examples(rows), SECOND_PASS)],
        [Draw(examples(own), THIRD_PASS) for own in (without, without + written)],
    ]


def calibration_on(profile: Profile, people: Sequence[Row], settings: Settings) -> Calibration:
    scoring, own = CachedScoring(profile, settings), examples(people)
    found = measured_without_pair(scoring, [each.to_post() for each in own])
    result = calibrated_on_sample(profile, Sample.of_examples(own, found), Goal(FPR))
    # The tiers' slack is already the cascade's margin.
    margins = dict.fromkeys(result.changed, 0.0)
    return result.with_table(probes=scoring.probes(), cascade_margins=margins)


def shift_of_unknown_sources(trial: Profile, of_known: list[Row], data: Path) -> float:
    scoring = CachedScoring(trial, Settings.load())

    def scores(rows: Sequence[Row]) -> list[float]:
        found = measured_without_pair(scoring, [each.to_post() for each in examples(rows)])
        return [each.score for each in found if each.score is not None]

    of_unknown = [row for row in held_out.left_out_sample(data) if row["label"] == "human"]
    return shift(scores(of_known), scores(of_unknown))


def main(data: Path, work: Path = Path("build/default"), trial: bool = False) -> None:
    settings = Settings.load()
    training, held = split(read_corpus(data / "open"))
    rows = training_rows(training)
    rows += continued(known(rows), TrainingRun.from_settings(settings, seed=0))
    humans = human_rows(held)
    for_combiner = [row for own in humans.values() for row in own[:HELD_HUMAN]]
    for_combiner += generated_rows(held, HELD_GENERATED)

    draws = passes(rows)
    plan = Plan(draws[:1], examples(known(for_combiner)))
    profile = Profile("trial", train_fused(plan, RECIPE, settings, seed=0))
    of_known = [row for own in humans.values() for row in known(own[HELD_HUMAN:])[:150]]
    result = calibration_on(profile, of_known, settings)
    result.profile.save(work / "trial", result.table)
    by = shift_of_unknown_sources(profile, of_known, data)
    print(f"Unknown sources are shifted by {by:.3f}.")
    if trial:
        return

    people = [row for name, own in humans.items() for row in own[HELD_HUMAN:][: CALIBRATION[name]]]
    plan = Plan(draws, examples(for_combiner), unlabelled=examples(people))
    digests = frozenset(text_digest(row["text"]) for row in rows + for_combiner)
    spec = train_fused(plan, RECIPE, settings, seed=0)
    people += long_human_rows(held, LONG_TEXTS)
    result = calibration_on(Profile("default", spec, training_digests=digests), people, settings)

    folder = work / "default"
    shutil.rmtree(folder, ignore_errors=True)
    result.profile.save(folder, shifted(result.table, max(by, LEAST_SHIFT) + PAIR_SHIFT))
    accounts.fit(data, folder, posts=6, most_people=40, crop=200)
    shutil.copy(BUILT_IN / "default" / MODEL_CARD, folder)
    shutil.rmtree(BUILT_IN / "default")
    shutil.copytree(folder, BUILT_IN / "default")


if __name__ == "__main__":
    typer.run(main)
