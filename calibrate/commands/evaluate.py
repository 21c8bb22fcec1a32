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
from calibrate.commands.output import refuse_to_overwrite, write_file
from calibrate.data.examples import DataOptions, examples_in, sample
from calibrate.data.verdict_files import holds_verdicts
from calibrate.evaluation.profile_runs import profile_runs
from calibrate.evaluation.run import Run
from calibrate.evaluation.verdict_runs import verdict_runs
from calibrate.reports.tables import print_tables
from telescope.cli.terminal import note
from telescope.errors import UserError
from telescope.settings import Settings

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
        typer.Option(help="A built-in name or a folder. Repeatable.", show_default="default"),
    ] = None,
    max_fpr: Annotated[
        float | None, typer.Option(help="Move the thresholds to this false positive rate.")
    ] = None,
    by: Annotated[
        list[str] | None,
        typer.Option(help="A column to group by. Repeatable.", show_default="domain, generator"),
    ] = None,
    as_json: JsonOption = False,
    report: Annotated[Path | None, typer.Option(help="Also write this HTML file.")] = None,
    all_human: Annotated[
        bool, typer.Option("--all-human", help="Take texts that have no label as human.")
    ] = False,
    schemes: Annotated[bool, typer.Option(help="Compare three ways to set thresholds.")] = True,
    clusters: Annotated[bool, typer.Option("--clusters", help="Also group by topic.")] = False,
    cluster_count: Annotated[int, typer.Option(min=2, max=10, help="How many topics.")] = 3,
    embedding_model: Annotated[
        str, typer.Option(help="The hub id or folder of the model that finds topics.")
    ] = EMBEDDING_MODEL,
    limit: Annotated[
        int | None,
        typer.Option(
            min=0,
            help="The most texts to score of each language; 0 is all.",
            show_default=str(DEFAULT_LIMIT),
        ),
    ] = None,
    seed: SeedOption = 0,
) -> None:
    """Measure profiles on labelled texts, or measure a file of verdicts."""
    from calibrate.evaluation.results import evaluate_run
    from calibrate.reports.sheets import sheets_of

    refuse_to_overwrite([report] if report else [], data)
    files = [options.open(path) for path in data]
    topics = None
    if verdict_files := [file for file in files if holds_verdicts(file)]:
        if profile or max_fpr is not None or clusters or limit or len(verdict_files) < len(files):
            raise UserError(
                f"{verdict_files[0].name} holds verdicts and no texts. Give it without --profile,"
                " --max-fpr, --clusters, --limit and files of texts."
            )
        runs = verdict_runs(files, options, by or (), all_human)
    else:
        settings = Settings.load(max_fpr=max_fpr)
        examples = examples_in(files, options, need_labels=not all_human)
        examples = sample(examples, DEFAULT_LIMIT if limit is None else limit, seed)
        runs = profile_runs(profile or [settings.profile], examples, by or (), settings)
        if clusters:
            texts = [example.text for example in examples]
            topics = _topics(texts, embedding_model, cluster_count, seed, settings)
            runs = [_with_clusters(run, topics) for run in runs]

    results = [evaluate_run(run, seed, schemes=schemes) for run in runs]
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
