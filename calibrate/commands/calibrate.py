"""`telescope calibrate`."""

import shlex
from dataclasses import replace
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
from calibrate.fitting.calibration import Calibration, Goal, calibrated
from calibrate.reports.tables import figure_table, print_tables
from telescope.cli.file_options import column_option
from telescope.cli.options import MarkupOption, ProfileOption
from telescope.cli.terminal import note, plain
from telescope.errors import UserError
from telescope.profiles.profile import SPEC_FILE, THRESHOLDS_FILE, Profile
from telescope.settings import Settings

DEFAULT_FPR = 0.01
DEFAULT_AUTHORS = 300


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
        bool, typer.Option(help="Replace another profile, or other thresholds, in --out.")
    ] = False,
    markup: MarkupOption = None,
    author_column: Annotated[
        str | None, column_option("--author-column", "the author, to calibrate accounts", "none")
    ] = None,
    max_authors: Annotated[
        int, typer.Option(min=0, help="The most authors to calibrate accounts on; 0 is all.")
    ] = DEFAULT_AUTHORS,
) -> None:
    """Fit a profile's thresholds, by language and length, and for accounts."""
    goal = Goal(_rate(objective, fpr), seed)
    settings = Settings.load(profile=profile, markup=markup)
    loaded = Profile.load(settings.profile)
    if not overwrite:
        _protect_other_profile(out, loaded)
    options = replace(options, author_column=author_column)
    examples = read_examples(data, options, need_labels=objective is Objective.F1)
    authors = max_authors if author_column else None
    result = calibrated(loaded, examples, goal, settings, limit=limit, crop=crop, authors=authors)
    result.profile.save(out, result.table)
    print_tables([_bands(result), _rates(result)])
    _say_what_changed(result)
    if not author_column and any(example.author for example in examples):
        note("The data has authors. To calibrate accounts on them, add --author-column author.")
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
    """Forgetting --profile must not cost the user a trained or a calibrated profile."""
    if out.resolve() == profile.folder:
        return
    there = Profile.load(out) if (out / SPEC_FILE).exists() else None
    if there and there.fingerprint != profile.fingerprint:
        held = f"a profile of other models than {profile.name}"
    elif (out / THRESHOLDS_FILE).exists() and not (
        there and there.thresholds == profile.thresholds
    ):
        held = f"other thresholds than those of {profile.name}"
    else:
        return
    raise UserError(
        f"{out} holds {held}. To calibrate it, give --profile {_quoted(out)}; to replace it,"
        " --overwrite."
    )


def _quoted(folder: Path) -> str:
    return shlex.quote(str(folder.resolve()))


def _bands(result: Calibration) -> Table:
    table = figure_table(["Language"], ["Tokens", "Texts", "Flagged below"])
    for language in result.changed:
        bands = result.table.languages[language]
        names = band_names([band.min_tokens for band in bands])
        for name, band in zip(names, bands, strict=True):
            table.add_row(plain(language), name, f"{band.texts:,}", f"{band.threshold:.4f}")
    return table


def _rates(result: Calibration) -> Table:
    title = "False positives on your human texts, which the new thresholds were fitted on"
    table = figure_table(["Language"], ["Before", "After"], title)
    for language in result.changed:
        counts = (result.flagged(each, language) for each in (result.earlier, result.table))
        rates = (f"{k / n:.1%} ({k:,} of {n:,})" if n else "uncalibrated" for k, n in counts)
        table.add_row(plain(language), *rates)
    return table


def _say_what_changed(result: Calibration) -> None:
    kept = [language for language in result.table.languages if language not in result.changed]
    note(
        f"Changed the thresholds of {', '.join(result.changed)}."
        + (f" Kept those of {', '.join(kept)}, each at its earlier rate." if kept else "")
    )
    people = result.table.accounts
    if people and result.earlier and people is result.earlier.accounts:
        note("Kept the account thresholds.")
    elif people:
        note(
            f"Fitted accounts on {people.authors:,} authors. Evidence varies by {people.between:g}"
            f" between people and {people.within:g} within a person. An account is flagged above"
            f" {people.threshold:g}."
        )
