"""`telescope adapt`."""

import shlex
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.table import Table

from calibrate.adapting.decisions import check_enough, distinct
from calibrate.commands.options import DataArgument, LimitOption, SeedOption, with_data_options
from calibrate.data.examples import DataOptions, Example, read_examples, sample
from calibrate.reports.tables import figure_table, print_tables
from telescope.cli.file_options import column_option
from telescope.cli.options import MarkupOption, ProfileOption
from telescope.cli.terminal import note
from telescope.detector import usable_thresholds
from telescope.errors import UserError
from telescope.files.decisions import DecisionOptions, read_decisions
from telescope.profiles.profile import SPEC_FILE, Profile
from telescope.settings import Settings
from telescope.text.sameness import text_key

if TYPE_CHECKING:
    from calibrate.adapting.adaptation import Adaptation

_FEWEST_IN_SAMPLE = 199  # for the half a point of false positives that the campaign may add


@with_data_options
def adapt(
    data: DataArgument,
    out: Annotated[Path, typer.Option(help="The folder for the new profile.")],
    options: DataOptions,
    profile: ProfileOption = None,
    decisions: Annotated[
        Path | None,
        typer.Option(help="Moderators' decisions on some of the posts, as `review` gives them."),
    ] = None,
    human_sample: Annotated[
        Path | None,
        typer.Option("--sample", help="A random sample of the stream's human posts, to calibrate."),
    ] = None,
    author_column: Annotated[
        str | None, column_option("--author-column", "the author, to hold out whole", "author")
    ] = None,
    markup: MarkupOption = None,
    limit: LimitOption = 2000,
    seed: SeedOption = 0,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace the profile in --out.")
    ] = False,
) -> None:
    """Teach a profile a campaign, from about 100 generated and 400 human posts."""
    options = replace(options, author_column=author_column)
    settings = Settings.load(profile=profile, markup=markup)
    if (out / SPEC_FILE).exists() and not overwrite:
        raise UserError(f"{out} holds a profile. Choose another --out, or give --overwrite.")
    base = Profile.load(settings.profile)
    advice = f"telescope calibrate DATA --profile {shlex.quote(settings.profile)} --out DIR"
    base = replace(base, thresholds=usable_thresholds(base, None, advice))
    decided = distinct(_decided(data, options, decisions))
    examples = [
        example
        for label in ("machine", "human")
        for example in sample([each for each in decided if each.label == label], limit, seed)
    ]
    check_enough(examples)
    humans = sample(_random_humans(human_sample, options, examples), limit, seed)

    from calibrate.adapting.adaptation import CampaignLearner

    result = CampaignLearner(base, settings, seed).adapted(examples, humans)
    print_tables([_before_and_after(result)])
    if not result.is_better:
        raise UserError(
            f"The adapted profile is no better than {base.name} on the held-out posts, so it was"
            " not written. Keep that profile, or add decided posts of the campaign."
        )
    result.profile.save(out, result.profile.thresholds)
    folder = shlex.quote(str(out.resolve()))
    note(f"Wrote the profile to {out}. Serve it with TELESCOPE_PROFILE={folder}")


def _decided(data: list[Path], options: DataOptions, decisions: Path | None) -> list[Example]:
    """A decision overrules a label. Posts with neither are left out."""
    examples = read_examples(data, options, need_labels=decisions is None)
    if decisions is None:
        return examples
    meanings = DecisionOptions(
        machine_labels=options.machine_labels, human_labels=options.human_labels
    )
    found = read_decisions(decisions, meanings).for_posts(each.id for each in examples)
    joined = (replace(e, label=found[e.id].truth) if e.id in found else e for e in examples)
    return [example for example in joined if example.label]


def _random_humans(
    path: Path | None, options: DataOptions, decided: list[Example]
) -> list[Example]:
    if path is None:
        note(
            "There is no --sample, so the decided human posts set the campaign's threshold. They"
            " are mostly false flags, and no fair sample: the threshold is probably too strict, and"
            " the false positive rate on your stream is not assured."
        )
        return []
    # It needs only the texts, so it may lack the other columns of the decisions.
    unlabelled = replace(options, label_column=None, group_column=None, author_column=None)
    humans = [each for each in read_examples([path], unlabelled) if each.label != "machine"]
    taught = {text_key(example.text) for example in decided}
    humans = [each for each in distinct(humans) if text_key(each.text) not in taught]
    if len(humans) < _FEWEST_IN_SAMPLE:
        raise UserError(
            f"--sample has {len(humans)} human posts that are not among the decided ones, and"
            f" {_FEWEST_IN_SAMPLE} are needed. Export more, or leave --sample out."
        )
    return humans


def _before_and_after(result: "Adaptation") -> Table:
    table = figure_table(["Held-out posts"], ["Posts", "Flagged before", "Flagged after"])
    for name, flags in (("Generated", result.machine), ("Human", result.human)):
        counts = (f"{count} ({count / flags.posts:.1%})" for count in (flags.before, flags.after))
        table.add_row(name, str(flags.posts), *counts)
    return table
