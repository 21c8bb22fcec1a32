"""`telescope compare`."""

import json
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer
from rich.table import Table
from rich.text import Text

from calibrate.commands.options import JsonOption
from calibrate.data.verdict_columns import VerdictColumns, read_columns
from calibrate.evaluation.comparison import Comparison, Outcome, compare_columns, flip_json
from calibrate.reports.tables import figure_table, print_tables
from telescope.cli.file_options import EncodingOption, RowsOption
from telescope.cli.terminal import note, plain
from telescope.errors import UserError
from telescope.files import InputFile
from telescope.files.verdicts import holds_verdicts


def compare(
    a: Annotated[Path, typer.Argument(help="Verdicts from `score` or `replay`, or -.")],
    b: Annotated[Path, typer.Argument(help="Other verdicts on the same posts, or -.")],
    as_json: JsonOption = False,
    show: Annotated[int, typer.Option(min=0, help="The most flips to list; --json has all.")] = 20,
    encoding: EncodingOption = None,
    rows: RowsOption = None,
) -> None:
    """Show how two files of verdicts differ on the same posts. Needs no labels."""
    comparison = compare_columns(
        *(_verdicts(InputFile(path, None, encoding, rows)) for path in (a, b))
    )
    if comparison is None:
        raise UserError(f"{a} and {b} have no id in common. Score the same posts for both.")
    if comparison.only_in_a or comparison.only_in_b:
        note(
            f"Left out {comparison.only_in_a:,} posts that only {a} has, and"
            f" {comparison.only_in_b:,} that only {b} has."
        )
    if as_json:
        _print_json(comparison)
    else:
        print_tables([_rates(comparison), _flips(comparison, show)])


def _verdicts(file: InputFile) -> VerdictColumns:
    if not holds_verdicts(file):
        raise UserError(f"{file.name} holds no verdicts. Give the output of `score` or `replay`.")
    return read_columns(file)


def _print_json(comparison: Comparison) -> None:
    """The flips go out one at a time, a line each: all at once they might not fit in memory."""
    summary = json.dumps(comparison.summary_json(), indent=1, allow_nan=False)
    start, _, end = summary.rpartition("]")
    print(start, end="")
    for number, pair in enumerate(comparison.flips):
        print("," * bool(number) + "\n  " + json.dumps(flip_json(pair)), end="")
    print(f"]{end}")


def _rates(comparison: Comparison) -> Table:
    figures = ["Posts", "A flags", "B flags", "Only A", "Only B", "A undecided", "B undecided"]
    title = f"A is {', '.join(comparison.profiles_a)}; B is {', '.join(comparison.profiles_b)}"
    table = figure_table(["Language"], figures, title)
    for language, tally in [*comparison.by_language.items(), ("all", comparison.overall)]:
        table.add_row(
            plain(language),
            f"{tally.posts:,}",
            f"{tally.flag_rate_a:.1%}",
            f"{tally.flag_rate_b:.1%}",
            f"{tally.flagged_only_by_a:,}",
            f"{tally.flagged_only_by_b:,}",
            f"{tally.undecided_rate_a:.1%}",
            f"{tally.undecided_rate_b:.1%}",
        )
    return table


def _flips(comparison: Comparison, show: int) -> Table:
    flips = comparison.flips
    title = f"Verdicts that flip: {len(flips):,}" + (f", first {show}" if len(flips) > show else "")
    table = figure_table(["Id", "Language", "A", "B"], [], title)
    table.show_header = bool(flips and show)
    for a, b in islice(flips, show):
        table.add_row(plain(a.id[:100]), plain(a.language or "-"), _outcome(a), _outcome(b))
    return table


def _outcome(verdict: Outcome) -> Text:
    if verdict.score is None or verdict.threshold is None:
        return plain(f"{verdict.label} ({verdict.reason})")
    sign = "<" if verdict.score < verdict.threshold else ">="
    return plain(f"{verdict.label} ({verdict.score:.3f} {sign} {verdict.threshold:.3f})")
