"""`telescope accounts`."""

import heapq
import sys
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console

from telescope.accounts import Accounts, AccountVerdict
from telescope.cli.accounts.reading import Contents, events_in
from telescope.cli.accounts.table import account_summary, account_table, repeats_summary
from telescope.cli.accounts.thresholds import named_thresholds, thresholds_for
from telescope.cli.file_options import EncodingOption, OverwriteReportOption, RowsOption
from telescope.cli.terminal import note
from telescope.files import FileFormat, InputFile
from telescope.verdict import Label
from telescope.writing import check_report, write_file

DEFAULT_TOP = 50
# An account with this many repeats is named, wherever it ranks.
_MANY_REPEATS = 10

ThresholdsOption = Annotated[
    str | None,
    typer.Option(
        "--profile",
        help="Whose account thresholds to use. Without it: TELESCOPE_PROFILE, or the built-in"
        " profile that gave the verdicts.",
        show_default=False,
    ),
]


def accounts(
    verdicts: Annotated[
        Path, typer.Argument(help="Every verdict, with authors, as `score` or `replay` wrote them.")
    ],
    as_json: Annotated[
        bool, typer.Option("--json", help="Print every account verdict, as JSON Lines.")
    ] = False,
    report: Annotated[
        Path | None, typer.Option(help="Also write an HTML file of each one's evidence over time.")
    ] = None,
    top: Annotated[
        int, typer.Option(min=1, help="How many authors the table and the report show.")
    ] = DEFAULT_TOP,
    profile: ThresholdsOption = None,
    complete: Annotated[
        bool, typer.Option(help="Take the file as complete, though no verdict in it is `human`.")
    ] = False,
    overwrite: OverwriteReportOption = False,
    encoding: EncodingOption = None,
    rows: RowsOption = None,
) -> None:
    """Judge the authors in a file of verdicts, and list the most suspect first."""
    if report:
        check_report(report, "Telescope: the most suspect accounts", [verdicts], overwrite)
    named, judged, contents = named_thresholds(profile), Accounts(), Contents()
    file = InputFile(verdicts, FileFormat.JSONL, encoding, rows)
    judged.add(contents.counted(events_in(file)))
    contents.check(file.name, complete)
    judged.thresholds = named or thresholds_for(contents.profiles)

    shown: list[AccountVerdict] = []
    repeating: list[AccountVerdict] = []
    labels: Counter[Label] = Counter()
    for verdict in map(judged.verdict, judged.ranked_authors()):
        labels[verdict.label] += 1
        if len(shown) < top:
            shown.append(verdict)
        if verdict.repeats >= _MANY_REPEATS:
            repeating.append(verdict)
        if as_json:
            sys.stdout.write(verdict.to_json() + "\n")
    if not as_json:
        Console(width=None if sys.stdout.isatty() else 200).print(account_table(shown))
    note(
        account_summary(labels)
        + (f" The first {top:,} are shown (--top)." if labels.total() > top and not as_json else "")
        + (f" Lines left out: {file.unreadable:,}." if file.unreadable else "")
    )
    most_repeating = heapq.nlargest(top, repeating, key=lambda verdict: verdict.repeats)
    if repeating:
        note(repeats_summary(most_repeating, len(repeating)))
    if report:
        from telescope.cli.accounts.report import report_html

        write_file(report, [report_html(judged, shown, most_repeating, account_summary(labels))])
        note(f"Wrote the report to {report}.")
