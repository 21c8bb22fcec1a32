"""`telescope campaigns`."""

import sys
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console

from telescope.campaigns import find_campaigns
from telescope.campaigns.finding import DEFAULT_SPAN
from telescope.campaigns.score import campaign_thresholds
from telescope.cli.accounts.thresholds import named_profile
from telescope.cli.campaigns.inputs import embedded, read_posts, scored, verdicts_in
from telescope.cli.campaigns.table import campaign_summary, campaign_table
from telescope.cli.file_options import (
    AuthorColumnOption,
    DeleteWhenOption,
    EditWhenOption,
    EncodingOption,
    EraseWhenOption,
    FilterOption,
    FormatOption,
    IdColumnOption,
    OverwriteReportOption,
    RowsOption,
    TextColumnOption,
    TimeColumnOption,
    column_option,
)
from telescope.cli.options import CascadeOption, MarkupOption, ProfileOption
from telescope.cli.terminal import note
from telescope.errors import UserError
from telescope.files import FileFormat, InputFile
from telescope.profiles.profile import Profile
from telescope.settings import Settings
from telescope.writing import check_report, write_file

_HOUR = timedelta(hours=1)
_MOST_HOURS = 1_000_000


def campaigns(
    file: Annotated[Path, typer.Argument(help="Posts with authors: CSV, JSON, Parquet; or -.")],
    verdicts: Annotated[
        Path | None, typer.Option(help="Every verdict of those posts. Nothing is scored again.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON Lines.")] = False,
    report: Annotated[
        Path | None, typer.Option(help="Also write an HTML file, with each group's posts.")
    ] = None,
    human: Annotated[
        bool, typer.Option("--human", "--all", help="Also list people who talk of one thing.")
    ] = False,
    hours: Annotated[
        float, typer.Option(help="The span of time within which a group posts.")
    ] = DEFAULT_SPAN / _HOUR,
    profile: ProfileOption = None,
    cascade: CascadeOption = None,
    markup: MarkupOption = None,
    overwrite: OverwriteReportOption = False,
    author_column: AuthorColumnOption = None,
    time_column: TimeColumnOption = None,
    text_column: TextColumnOption = None,
    id_column: IdColumnOption = None,
    language_column: Annotated[
        str | None, column_option("--language-column", "a hint of the language", "none")
    ] = None,
    file_format: FormatOption = None,
    encoding: EncodingOption = None,
    rows: RowsOption = None,
    row_filter: FilterOption = None,
    delete_when: DeleteWhenOption = None,
    edit_when: EditWhenOption = None,
    erase_when: EraseWhenOption = None,
) -> None:
    """List groups of accounts that say one thing in different words, the most suspect first."""
    settings = Settings.load(
        profile=profile,
        cascade=cascade,
        markup=markup,
        author_field=author_column,
        time_field=time_column,
        text_field=text_column,
        id_field=id_column,
        language_field=language_column,
        filter=row_filter,
        delete_when=delete_when,
        edit_when=edit_when,
        erase_when=erase_when,
    )
    if not settings.author_field:
        raise UserError("A campaign is made of accounts. Name their column with --author-column.")
    if not 0 < hours <= _MOST_HOURS:
        raise UserError(f"--hours must be above 0, and at most {_MOST_HOURS:,}.")
    if report:
        check_report(report, "Telescope: campaigns", [file, verdicts], overwrite)
    giver = named_profile(profile) if verdicts else Profile.load(settings.profile)
    posts = read_posts(InputFile(file, file_format, encoding, rows), settings)
    known = verdicts and verdicts_in(InputFile(verdicts, FileFormat.JSONL), posts, bool(giver))
    found = find_campaigns(
        posts.values(),
        known or partial(scored, settings),
        span=hours * _HOUR,
        human=human,
        thresholds=campaign_thresholds(giver) if giver else None,
        markup=settings.markup,
        summary_language=settings.summary_language,
        embed=partial(embedded, settings),
    )
    if as_json:
        sys.stdout.writelines(campaign.to_json() + "\n" for campaign in found)
    elif found:
        Console(width=None if sys.stdout.isatty() else 200).print(campaign_table(found, posts))
    summary = campaign_summary(found, len(posts))
    note(summary)
    if report:
        from telescope.cli.campaigns.report import report_html

        write_file(report, [report_html(found, posts, summary, settings.summary_language)])
        note(f"Wrote the report to {report}.")
