"""`telescope calibrate`."""

import shlex
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from rich.table import Table

from calibrate.commands.options import (
    DEFAULT_LIMIT,
    DataArgument,
    LimitOption,
    SeedOption,
    with_data_options,
)
from calibrate.data.examples import DataOptions, read_examples
from calibrate.fitting.bands import band_names
from calibrate.fitting.calibration import Goal, calibrated_table
from calibrate.reports.tables import figure_table, print_tables
from telescope.cli.options import ProfileOption
from telescope.cli.terminal import note, plain
from telescope.errors import UserError
from telescope.profiles.profile import SPEC_FILE, Profile
from telescope.profiles.thresholds import ThresholdTable
from telescope.settings import Settings

DEFAULT_FPR = 0.01


class Objective(StrEnum):
    FPR = "fpr"
    F1 = "f1"


@with_data_options
def calibrate(
    data: DataArgument,
    out: Annotated[Path, typer.Option(help="The folder for the profile; its own will do.")],
    options: DataOptions,
    objective: Annotated[
        Objective,
        typer.Option(
            help="A false positive rate, from human text alone, or the best macro-F1.",
            case_sensitive=False,
        ),
    ] = Objective.FPR,
    fpr: Annotated[
        float | None,
        typer.Option(help="The share of human posts to flag.", show_default=str(DEFAULT_FPR)),
    ] = None,
    profile: ProfileOption = None,
    limit: LimitOption = DEFAULT_LIMIT,
    crop: Annotated[
        float, typer.Option(min=0, max=1, help="The share of texts to cut to a post's length.")
    ] = 0.0,
    seed: SeedOption = 0,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace a profile of other models in --out.")
    ] = False,
) -> None:
    """Fit a profile's thresholds, by language and length."""
    goal = Goal(_rate(objective, fpr), seed)
    settings = Settings.load(profile=profile)
    loaded = Profile.load(settings.profile)
    if not overwrite:
        _protect_other_profile(out, loaded)
    examples = read_examples(data, options, need_labels=objective is Objective.F1)
    table = calibrated_table(loaded, examples, goal, settings, limit=limit, crop=crop)
    loaded.save(out, table)
    print_tables([_summary(table)])
    note(f"Wrote the profile to {out}. Serve it with TELESCOPE_PROFILE={_quoted(out)}")


def _rate(objective: Objective, fpr: float | None) -> float | None:
    if objective is Objective.F1:
        if fpr is not None:
            raise UserError("--fpr has no meaning with --objective f1. Drop one of them.")
        return None
    if fpr is not None and not 0 < fpr < 1:
        raise UserError(f"--fpr {fpr:g} is not between 0 and 1. 1% is 0.01.")
    return fpr or DEFAULT_FPR


def _protect_other_profile(out: Path, profile: Profile) -> None:
    """Forgetting --profile must not cost the user a trained profile."""
    if (out / SPEC_FILE).exists() and Profile.load(out).fingerprint != profile.fingerprint:
        raise UserError(
            f"{out} holds a profile of other models than {profile.name}. To calibrate it, give"
            f" --profile {_quoted(out)}; to replace it, --overwrite."
        )


def _quoted(folder: Path) -> str:
    return shlex.quote(str(folder.resolve()))


def _summary(thresholds: ThresholdTable) -> Table:
    table = figure_table(["Language"], ["Tokens", "Texts", "Flagged below"])
    for language, bands in thresholds.languages.items():
        names = band_names([band.min_tokens for band in bands])
        for name, band in zip(names, bands, strict=True):
            table.add_row(plain(language), name, f"{band.texts:,}", f"{band.threshold:.4f}")
    return table
