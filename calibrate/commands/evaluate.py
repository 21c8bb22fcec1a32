"""`telescope evaluate`."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from calibrate.commands.options import (
    DEFAULT_LIMIT,
    DataArgument,
    JsonOption,
    SeedOption,
    with_data_options,
)
from calibrate.data.examples import DataOptions, Example, examples_in
from calibrate.data.own_words import in_own_words
from calibrate.evaluation.profile_runs import profile_runs
from calibrate.evaluation.run import Run, Traffic
from calibrate.evaluation.verdict_runs import verdict_runs
from calibrate.reports.tables import print_tables
from telescope.cli.file_options import OverwriteReportOption
from telescope.cli.options import MarkupOption
from telescope.cli.terminal import note
from telescope.errors import UserError
from telescope.files import InputFile
from telescope.files.decisions import read_decisions
from telescope.files.verdicts import holds_verdicts
from telescope.profiles.profile import Profile
from telescope.settings import Settings
from telescope.writing import check_report, write_file

if TYPE_CHECKING:
    from calibrate.evaluation.topics import TopicMap

EMBEDDING_MODEL = "sentence-transformers/all-MiniLM-L12-v2"
_FEWEST_IN_CLUSTER = 5


@with_data_options
def evaluate(
    data: DataArgument,
    options: DataOptions,
    profile: Annotated[
        list[str] | None,
        typer.Option(
            help="A built-in profile's name, or a folder. Repeatable. Without it:"
            " TELESCOPE_PROFILE, or default."
        ),
    ] = None,
    max_fpr: Annotated[
        float | None, typer.Option(help="Move the thresholds to this false positive rate.")
    ] = None,
    by: Annotated[
        list[str] | None,
        typer.Option(
            help="A column to group by. Repeatable.", show_default="source, domain, generator"
        ),
    ] = None,
    as_json: JsonOption = False,
    report: Annotated[Path | None, typer.Option(help="Also write this HTML file.")] = None,
    all_human: Annotated[
        bool, typer.Option(help="Take texts that have no label as human.")
    ] = False,
    schemes: Annotated[bool, typer.Option(help="Compare three ways to set thresholds.")] = True,
    clusters: Annotated[bool, typer.Option(help="Also group by topic.")] = False,
    cluster_count: Annotated[int, typer.Option(min=2, max=10, help="How many topics.")] = 3,
    embedding_model: Annotated[
        str, typer.Option(help="The hub id or folder of the model that finds topics.")
    ] = EMBEDDING_MODEL,
    limit: Annotated[
        int | None,
        typer.Option(
            min=0,
            help=f"The most texts to score in a language; 0 is all. Without it: {DEFAULT_LIMIT}.",
        ),
    ] = None,
    seed: SeedOption = 0,
    prevalence: Annotated[
        float, typer.Option(help="The share of your stream that is generated: 1% is 0.01.")
    ] = Traffic.prevalence,
    daily_volume: Annotated[
        int, typer.Option(min=1, max=10**12, help="The posts in a day of your stream.")
    ] = Traffic.daily_volume,
    decisions: Annotated[
        Path | None,
        typer.Option(help="Moderators' decisions on the verdicts' posts, as `review` gives them."),
    ] = None,
    markup: MarkupOption = None,
    overwrite: OverwriteReportOption = False,
) -> None:
    """Measure profiles on labelled texts, or measure a file of verdicts."""
    from calibrate.evaluation.results import evaluate_run
    from calibrate.reports.sheets import sheets_of

    if not 0 < prevalence < 1:
        raise UserError("--prevalence must be between 0 and 1. 1% is 0.01.")
    if decisions and all_human:
        raise UserError("--decisions says who wrote each post. Give it without --all-human.")
    if report:
        check_report(report, "Telescope evaluation", [*data, decisions], overwrite)
    # With --decisions, the options for an input file describe that one.
    files = [InputFile(path) if decisions else options.open(path) for path in data]
    topics = None
    if verdict_files := [file for file in files if holds_verdicts(file)]:
        if max_fpr is not None or clusters or limit or markup or len(verdict_files) < len(files):
            raise UserError(
                f"{verdict_files[0].name} holds verdicts and no texts. Give it without --max-fpr,"
                " --clusters, --limit, --markup and files of texts."
            )
        if options.row_filter and not decisions:
            raise UserError("--filter chooses among texts or --decisions, not among verdicts.")
        runs = verdict_runs(
            files,
            options,
            by or (),
            all_human=all_human,
            decisions=read_decisions(decisions, options.for_decisions) if decisions else None,
            profiles=[Profile.load(name) for name in profile or [Settings.load().profile]],
        )
        if profile and not any(run.left_out for run in runs):
            raise UserError(
                f"{verdict_files[0].name} holds verdicts of {runs[0].name}, which --profile did not"
                " give. Name the profile that did, or give it the texts."
            )
    elif decisions:
        raise UserError(
            f"{files[0].name} holds no verdicts, which --decisions needs. Give the output of"
            " `score` or `replay`."
        )
    else:
        settings = Settings.load(max_fpr=max_fpr, markup=markup)
        examples = examples_in(files, options, need_labels=not all_human)
        names, limit = profile or [settings.profile], DEFAULT_LIMIT if limit is None else limit
        runs = profile_runs(names, examples, by or (), settings, limit=limit, seed=seed)
        if clusters:
            kept = map(Example, runs[0].texts or ())
            texts = [example.text for example in in_own_words(kept, settings.markup)]
            topics = _topics(texts, embedding_model, cluster_count, seed, settings)
            runs = [_with_clusters(run, topics) for run in runs]

    traffic = Traffic(daily_volume, prevalence)
    results = [evaluate_run(run, seed, schemes=schemes, traffic=traffic) for run in runs]
    if as_json:
        print(json.dumps({"results": [r.to_json() for r in results]}, indent=1, allow_nan=False))
    else:
        print_tables(sheet.to_rich() for sheet in sheets_of(results, narrow=True))
    if report:
        from calibrate.reports.report import report_html

        names = [Path(file.name).name for file in files]
        write_file(report, [report_html(results, names, topics, seed)])
        note(f"Wrote the report to {report}.")


def _topics(
    texts: Sequence[str], model: str, count: int, seed: int, settings: Settings
) -> "TopicMap":
    if len(set(texts)) < count * _FEWEST_IN_CLUSTER:
        raise UserError(
            f"{count} clusters need {count * _FEWEST_IN_CLUSTER} different texts, and there are"
            f" {len(set(texts))}. Add texts, or drop --clusters."
        )
    note(f"Finding the topics of {len(texts):,} texts. UMAP takes a while to start.")

    from calibrate.evaluation.embedding import embed
    from calibrate.evaluation.topics import topic_map

    return topic_map(texts, embed(texts, model, settings), count, seed)


def _with_clusters(run: Run, topics: "TopicMap") -> Run:
    return replace(run, columns={**run.columns, "cluster": topics.clusters})
