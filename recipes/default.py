"""Rebuilds the built-in `default` from the public base models: python -m recipes.default DATA

It needs Apertium with its es-gl, pt-gl, es-pt and spa-cat data. What the models compute is cached,
so run it again to resume. On a CPU the encoder takes nine hours to two days, and the rest one hour.
"""

import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from calibrate.data.examples import Example
from calibrate.data.samples import Sample
from calibrate.data.scoring import CachedScoring
from calibrate.fitting.calibration import Goal, calibrated_on_sample
from calibrate.training.combiner import ENCODER
from calibrate.training.fused import FusedRecipe, Plan, train_fused
from calibrate.training.ngrams import ngram_excerpts
from calibrate.training.pair import PairOptions
from calibrate.training.run import TrainingRun
from recipes import accounts
from recipes.campaign_groups import fit_threads
from recipes.continuations import SMOLLM2, continued
from recipes.corpus_rows import (
    POSTS,
    generated_rows,
    human_rows,
    long_human_rows,
    split,
    training_rows,
)
from recipes.open_data import BUILT_IN, Row, origin, read_corpus
from recipes.sources import LEFT_OUT
from recipes.unknown_sources import measured_as_unknown, ngrams_without, widened
from telescope.profiles.profile import Profile
from telescope.scoring.judging import Judgement, judge
from telescope.scoring.measurement import Measurement
from telescope.settings import Settings
from telescope.text.sameness import text_digest

MODEL_CARD = "README.md"

RECIPE = FusedRecipe(SMOLLM2, pair=PairOptions(steps=32, top_layers=1))
READINGS = 2
HELD_HUMAN, HELD_GENERATED = 150, 700  # for the combiner: of each language, and of all
CALIBRATION = {"es": 3100, "pt": 3100, "en": 3100, "ca": 800, "gl": 800, "eu": 800}
LONG_TEXTS = 300  # of each language, where there are so many
FPR = 0.01


def examples(rows: Sequence[Row]) -> list[Example]:
    return [
        Example(r["text"], r["label"], r["language"], r["group"], columns={"source": r["source"]})
        for r in rows
    ]


def known(rows: Sequence[Row]) -> list[Row]:
    """Less the left-out sources and their translations."""
    return [row for row in rows if origin(row) not in LEFT_OUT]


def with_written_apart(rows: Sequence[Row]) -> list[Row]:
    """`written` counts as a source for each generator and length.

    It is the only source of generated posts in the smaller languages.
    """
    return [row for row in rows if row["source"] != "written"] + [
        row | {"source": f"{row['generator']}, {'post' if row['domain'] in POSTS else 'article'}"}
        for row in rows
        if row["source"] == "written"
    ]


def calibrated(profile: Profile, people: Sequence[Row], found: Sequence[Measurement]) -> Profile:
    result = calibrated_on_sample(profile, Sample.of_examples(examples(people), found), Goal(FPR))
    # The tiers' slack is already the cascade's margin.
    margins = dict.fromkeys(result.changed, 0.0)
    probes = CachedScoring(profile, Settings.load()).probes()
    return result.with_table(probes=probes, cascade_margins=margins).profile


def main(
    data: Path,
    work: Path = Path("build/default"),
    excerpts: Annotated[
        int, typer.Option(min=1, help="In each of the encoder's runs. --keep-encoder makes none.")
    ] = 300_000,
    keep_encoder: Annotated[
        bool, typer.Option(help="Keep the built-in's tuned encoder, and rebuild all the rest.")
    ] = False,
    trial: Annotated[
        bool,
        typer.Option(help="Write WORK/trial, without the left-out sources, to choose on them."),
    ] = False,
) -> None:
    if trial and keep_encoder:
        raise typer.BadParameter("The built-in's encoder has read what a trial leaves out.")
    recipe, digests = RECIPE, frozenset()
    if keep_encoder:
        built_in = Profile.load("default")
        recipe = replace(RECIPE, tuned=built_in.spec.scorers[0].named_parts[ENCODER].encoder)
        digests = built_in.training_digests
    settings = Settings.load()
    run = TrainingRun.from_settings(settings, seed=0)
    training, held = split(read_corpus(data / "open"))
    rows = training_rows(training)
    rows += continued(known(rows), run)
    humans = human_rows(held)
    for_combiner = [row for own in humans.values() for row in own[:HELD_HUMAN]]
    for_combiner += generated_rows(held, HELD_GENERATED)
    people = [row for name, own in humans.items() for row in own[HELD_HUMAN:][: CALIBRATION[name]]]
    if trial:
        rows, for_combiner, people = known(rows), known(for_combiner), known(people)[::5]

    rows = with_written_apart(rows)
    plan = Plan(examples(rows), examples(for_combiner), excerpts, READINGS, examples(people))
    digests |= {text_digest(row["text"]) for row in rows + for_combiner}
    spec = train_fused(plan, recipe, settings, seed=0)
    read = ngram_excerpts(plan.rows, recipe.vary, seed=0)
    ngrams = ngrams_without(set(map(origin, people)), read, run)
    people += [] if trial else long_human_rows(held, LONG_TEXTS)
    profile = Profile("default", spec, training_digests=digests)
    found = measured_as_unknown(profile, ngrams, people)
    profile = calibrated(profile, people, found)
    if trial:
        profile.save(work / "trial", profile.thresholds)
        return

    def judged(rows: Sequence[Row]) -> list[Judgement]:
        return [judge(m, profile.thresholds) for m in measured_as_unknown(profile, ngrams, rows)]

    pooled = {
        "accounts": widened(accounts.fit(data, profile, judged)),
        # The threads come from so many sources that their spread already holds that of sources.
        "campaigns": fit_threads(people, [judge(each, profile.thresholds) for each in found]),
    }
    folder = work / "default"
    shutil.rmtree(folder, ignore_errors=True)
    profile.save(folder, profile.thresholds.model_copy(update=pooled))
    shutil.copy(BUILT_IN / "default" / MODEL_CARD, folder)
    shutil.rmtree(BUILT_IN / "default")
    shutil.copytree(folder, BUILT_IN / "default")


if __name__ == "__main__":
    typer.run(main)
