"""`telescope review`."""

import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console

from telescope.cli.accounts.command import ThresholdsOption
from telescope.cli.accounts.thresholds import named_thresholds, thresholds_for
from telescope.cli.file_options import (
    EncodingOption,
    FormatOption,
    HumanLabelOption,
    IdColumnOption,
    MachineLabelOption,
    OverwriteReportOption,
    RowsOption,
    TextColumnOption,
    column_option,
)
from telescope.cli.review.links import LinkTemplate
from telescope.cli.review.reading import read_campaigns, read_texts, read_verdicts
from telescope.cli.review.table import case_table
from telescope.cli.terminal import note
from telescope.errors import UserError
from telescope.files import FileFormat, InputFile
from telescope.files.decisions import DecisionOptions, Decisions, read_decisions
from telescope.review import Case, Review
from telescope.review.audit import DEFAULT_SHARE
from telescope.settings import Settings
from telescope.writing import check_report, write_file


def review(
    verdicts: Annotated[
        Path, typer.Argument(help="Every verdict, as `score` or `replay` wrote them; or -.")
    ],
    per_day: Annotated[
        int, typer.Option(min=1, max=10**9, help="The most cases that your team can read in a day.")
    ],
    audit: Annotated[
        float, typer.Option(help="The share of them that are posts drawn at random: 5% is 0.05.")
    ] = DEFAULT_SHARE,
    posts: Annotated[
        Path | None, typer.Option(help="The posts that were scored, for --report to show.")
    ] = None,
    link: Annotated[
        str | None,
        typer.Option(help="A post's address, for --report: https://example.org/{author}/{id}."),
    ] = None,
    decisions: Annotated[
        Path | None, typer.Option(help="What moderators have decided, as the report downloads it.")
    ] = None,
    campaigns: Annotated[
        Path | None, typer.Option(help="What `campaigns --json` wrote. Each becomes one case.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the cases as JSON Lines.")] = False,
    report: Annotated[
        Path | None, typer.Option(help="Also write the HTML file in which a moderator works.")
    ] = None,
    days: Annotated[
        int | None, typer.Option(min=1, help="Give only the last so many days.", show_default="all")
    ] = None,
    profile: ThresholdsOption = None,
    complete: Annotated[
        bool, typer.Option(help="Take the file as complete, though no verdict in it is `human`.")
    ] = False,
    overwrite: OverwriteReportOption = False,
    text_column: TextColumnOption = None,
    id_column: IdColumnOption = None,
    rows: RowsOption = None,
    file_format: FormatOption = None,
    encoding: EncodingOption = None,
    label_column: Annotated[
        str | None, column_option("--label-column", "the decision", "decision")
    ] = None,
    machine_labels: MachineLabelOption = None,
    human_labels: HumanLabelOption = None,
) -> None:
    """Give each day's cases that most deserve a moderator, the best first.

    The options for an input file describe --posts, and those for labels --decisions.
    """
    if not 0 <= audit <= 1:
        raise UserError("--audit is a share from 0 to 1. 5% is 0.05.")
    links = LinkTemplate(link) if link else None
    if report:
        inputs = verdicts, posts, decisions, campaigns
        check_report(report, "Telescope review queue", inputs, overwrite)
    elif posts or link:
        note("Warning: --posts and --link are shown only in a --report.")
    settings = Settings.load(text_field=text_column, id_field=id_column)
    named = named_thresholds(profile)
    labels = DecisionOptions(None, label_column, machine_labels, human_labels)
    decided = read_decisions(decisions, labels) if decisions else Decisions()
    queue = Review(
        per_day,
        audit=audit,
        decisions=decided,
        campaigns=read_campaigns(campaigns) if campaigns else (),
        language=settings.summary_language,
    )
    profiles = read_verdicts(InputFile(verdicts, FileFormat.JSONL), queue, complete)
    if decided and not queue.has_decided_post:
        note(f"Warning: no decision in {decisions} has the id of a verdict, so none is used.")
    shown_days = queue.days[-(days or 0) :]
    cases = [
        case for case in queue.cases(named or thresholds_for(profiles)) if case.day >= shown_days[0]
    ]

    if report:
        from telescope.cli.review.report import Report

        file = InputFile(posts, file_format, encoding, rows) if posts else None
        texts = read_texts(file, settings, cases) if file else None
        page = Report(cases, texts, queue.authors, links, decided, settings.summary_language)
        write_file(report, [page.html()])
    if as_json:
        sys.stdout.writelines(case.to_json() + "\n" for case in cases)
    elif cases:
        Console(width=None if sys.stdout.isatty() else 200).print(case_table(cases))
    note(_summary(cases, len(shown_days), per_day))
    if report:
        note(f"Wrote the report to {report}.")


def _summary(cases: Sequence[Case], days: int, per_day: int) -> str:
    def counted(count: int, name: str) -> str:
        return f"{count:,} {name}{'' if count == 1 else 's'}"

    kinds = [counted(n, kind) for kind, n in Counter(case.kind for case in cases).items()]
    return (
        f"{counted(len(cases), 'case')} in {counted(days, 'day')}, of at most {per_day:,} a day"
        + (f": {', '.join(kinds)}." if kinds else ". Nothing is suspect enough to read.")
    )
