"""`telescope calibrate`."""

import math
import shlex
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from calibrate.commands.options import DEFAULT_LIMIT, DataArgument, SeedOption, with_data_options
from calibrate.data.examples import DataOptions, examples_in
from calibrate.fitting.goal import Goal
from telescope.cli.file_options import column_option
from telescope.cli.options import MarkupOption, ProfileOption
from telescope.cli.terminal import note
from telescope.errors import UserError
from telescope.files.decisions import DecisionOptions, read_decisions
from telescope.files.verdicts import holds_verdicts
from telescope.profiles.profile import SPEC_FILE, THRESHOLDS_FILE, Profile
from telescope.settings import Settings

DEFAULT_FPR = 0.01
DEFAULT_AUTHORS = 300
# Of each language. A mixture needs more texts than a quantile, and verdicts cost no scoring.
_UNLABELLED_LIMIT, _VERDICT_LIMIT = 2000, 20_000
_FLAGS_WITHIN_LIMIT = 4  # at a low rate, the limit leaves room for so many texts under a threshold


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
    all_human: Annotated[
        bool, typer.Option(help="Take texts that have no label as human: none may be generated.")
    ] = False,
    decisions: Annotated[
        Path | None,
        typer.Option(help="Moderators' decisions on some of the posts, as `review` gives them."),
    ] = None,
    limit: Annotated[
        int | None,
        typer.Option(
            min=0, help="The most rows to use of each language; 0 is all.", show_default="enough"
        ),
    ] = None,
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
    """Fit thresholds by language and length, and for accounts, on texts or their verdicts."""
    from calibrate.data.stream_verdicts import StreamVerdicts
    from calibrate.fitting.calibration import calibrated, calibrated_on_verdicts
    from calibrate.reports.calibration import show_calibration

    goal = Goal(_rate(objective, fpr), seed)
    settings = Settings.load(profile=profile, markup=markup)
    loaded = Profile.load(settings.profile)
    if not overwrite:
        _protect_other_profile(out, loaded)
    options = replace(options, author_column=author_column)
    authors = max_authors if author_column else None
    files = [options.open(path) for path in data]
    verdict_files = [file for file in files if holds_verdicts(file)]
    if verdict_files and (crop or markup or len(verdict_files) < len(files)):
        raise UserError(
            f"{verdict_files[0].name} holds verdicts and no texts. Give it without --crop, --markup"
            " and files of texts."
        )
    if verdict_files and options.row_filter and not decisions:
        raise UserError("--filter chooses among texts or --decisions, not among verdicts.")
    # The options for an input file describe the texts or, beside verdicts, the decisions.
    layout = DecisionOptions(
        machine_labels=options.machine_labels, human_labels=options.human_labels
    )
    layout = options.for_decisions if verdict_files else layout
    read = read_decisions(decisions, layout) if decisions else None
    if verdict_files:
        stream = StreamVerdicts.read(files, options, loaded, read)
        stream = stream.taken_as_human() if all_human else stream
        limit = _enough(_VERDICT_LIMIT, goal) if limit is None else limit
        result = calibrated_on_verdicts(loaded, stream, goal, limit=limit, authors=authors)
        has_authors = any(stream.authors)
    else:
        examples = examples_in(files, options, need_labels=not (goal.fpr or decisions))
        if all_human:
            examples = [replace(each, label=each.label or "human") for each in examples]
        found = {} if read is None else read.for_posts(example.id for example in examples)
        usual = DEFAULT_LIMIT if all(each.label for each in examples) else _UNLABELLED_LIMIT
        result = calibrated(
            loaded,
            examples,
            goal,
            settings,
            limit=_enough(usual, goal) if limit is None else limit,
            crop=crop,
            authors=authors,
            decided={post: decision.truth for post, decision in found.items()},
        )
        has_authors = any(example.author for example in examples)
    result.profile.save(out, result.table)
    show_calibration(result)
    if has_authors and not author_column:
        note("The data has authors. To calibrate accounts on them, add --author-column author.")
    note(f"Wrote the profile to {out}. Serve it with TELESCOPE_PROFILE={_quoted(out)}")


def _enough(usual: int, goal: Goal) -> int:
    return max(usual, math.ceil(_FLAGS_WITHIN_LIMIT / goal.fpr)) if goal.fpr else usual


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
