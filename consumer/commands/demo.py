"""`telescope demo`."""

import signal
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console

from consumer.demo.samples import sample_posts, scorecard
from telescope.accounts import AccountReset, Accounts
from telescope.cli.accounts.table import account_summary, account_table
from telescope.cli.file_options import (
    AuthorColumnOption,
    EncodingOption,
    FormatOption,
    IdColumnOption,
    RowsOption,
    TextColumnOption,
    TimeColumnOption,
)
from telescope.cli.options import MarkupOption, ProfileOption
from telescope.cli.review.table import case_table
from telescope.cli.terminal import loading_models, note, plain
from telescope.cli.verdict_table import VerdictTable, summary
from telescope.detector import Detector
from telescope.errors import UserError
from telescope.files import EventRules, InputFile, PostFields, posts_and_deletions
from telescope.files.read_ahead import chunks_of
from telescope.post import Post
from telescope.review import Review
from telescope.settings import Settings
from telescope.verdict import Deletion, Label, Verdict

_ACCOUNTS_SHOWN = 5
_CASES_A_DAY = 3


def demo(
    file: Annotated[
        Path | None,
        typer.Argument(help="Posts, as `score` reads them.", show_default="built-in samples"),
    ] = None,
    profile: ProfileOption = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON Lines.")] = False,
    markup: MarkupOption = None,
    text_column: TextColumnOption = None,
    id_column: IdColumnOption = None,
    author_column: AuthorColumnOption = None,
    time_column: TimeColumnOption = None,
    file_format: FormatOption = None,
    encoding: EncodingOption = None,
    rows: RowsOption = None,
) -> None:
    """Run the service on an embedded broker, feed it posts, and show verdicts and cases."""
    from consumer.demo.round_trip import round_trip
    from consumer.observability.logs import configure_logs

    settings = Settings.load(
        profile=profile,
        markup=markup if file else "plain",
        text_field=text_column,
        id_field=id_column,
        author_field=author_column,
        time_field=time_column,
    )
    source = InputFile(file, file_format, encoding, rows) if file else None
    deletions: list[Deletion | AccountReset] = []
    posts = _posts(source, settings, deletions) if source else iter(sample_posts())
    # A wrong path or column is refused before the models load.
    if not (first := list(islice(posts, 1))):
        raise UserError(f"{file} holds no post. Check the file, and --text-column.")

    configure_logs("error")
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # nothing to save, so Ctrl-C waits for no thread
    accounts = Accounts.load(settings.profile)
    note(f"Starting an embedded broker, and the service with the profile {settings.profile}.")
    console = Console()
    table = VerdictTable(console)
    labels: Counter[Label] = Counter()
    of_samples: list[Verdict] = []
    with ExitStack() as running:
        with loading_models(settings.profile):
            service = running.enter_context(
                round_trip(settings, partial(Detector.from_settings, settings))
            )
        for chunk in chunks_of(chain(first, posts)):
            for judged, verdicts in service.judge(chunk):
                labels.update(verdict.label for verdict in verdicts)
                accounts.add(verdicts)
                of_samples += [] if source else verdicts
                if as_json:
                    print(*(verdict.to_json() for verdict in verdicts), sep="\n", flush=True)
                else:
                    table.add(judged, verdicts)

    lines = [summary(labels), *([] if source else scorecard(of_samples))]
    if source and source.unreadable:
        lines.append(f"Rows left out: {source.unreadable:,}.")
    if as_json:
        note(" ".join(lines[:3]))
    else:
        console.print("", *map(plain, lines), sep="\n")
    accounts.add(deletions)
    _show_accounts(accounts, None if as_json else console)
    if source:
        note("For each day's queue, add --json and pipe it to: telescope review - --per-day N")
    elif not as_json:
        _show_queue(of_samples, accounts, settings, console)


def _posts(
    source: InputFile, settings: Settings, deletions: list[Deletion | AccountReset]
) -> Iterator[Post]:
    fields, rules = PostFields.from_settings(settings), EventRules.from_settings(settings)
    for event in posts_and_deletions(source, fields, rules):
        if not isinstance(event, Post):
            deletions.append(event)
        else:
            yield event


def _show_accounts(accounts: Accounts, console: Console | None) -> None:
    if not (ranked := accounts.ranked()):
        return
    line = account_summary(Counter(verdict.label for verdict in ranked))
    if console is None:
        note(line)
        return
    console.print("", plain(f"By author, {line}"), sep="\n")
    if decided := [verdict for verdict in ranked if verdict.label != "undecided"]:
        console.print(account_table(decided[:_ACCOUNTS_SHOWN]))


def _show_queue(
    verdicts: list[Verdict], accounts: Accounts, settings: Settings, console: Console
) -> None:
    queue = Review(_CASES_A_DAY, audit=0, language=settings.summary_language)
    queue.add(verdicts)
    cases = list(queue.cases(accounts.thresholds))
    heading = f"Today's review queue, with time for {_CASES_A_DAY} cases, has {len(cases)}."
    console.print("", plain(heading), sep="\n")
    if cases:
        console.print(case_table(cases), *(plain(case.summary) for case in cases), sep="\n")
