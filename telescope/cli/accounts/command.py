"""`telescope accounts`."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import Annotated

import typer
from pydantic import ValidationError
from rich.console import Console

from telescope.accounts import Accounts, AccountVerdict
from telescope.accounts.formats import Event, event_of
from telescope.accounts.in_memory import account_thresholds
from telescope.cli.accounts.table import account_summary, account_table
from telescope.cli.file_options import EncodingOption
from telescope.cli.options import ProfileOption
from telescope.cli.terminal import note, progress
from telescope.errors import UserError
from telescope.files import FileFormat, InputFile
from telescope.profiles.profile import Profile
from telescope.settings import Settings
from telescope.verdict import Label, Verdict

DEFAULT_TOP = 50
_LINES_BETWEEN_UPDATES = 10_000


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
    profile: ProfileOption = None,
    complete: Annotated[
        bool, typer.Option(help="Take the file as complete, though no verdict in it is `human`.")
    ] = False,
    overwrite: Annotated[bool, typer.Option(help="Replace an existing --report.")] = False,
    encoding: EncodingOption = None,
) -> None:
    """Judge the authors in a file of verdicts, and list the most suspect first."""
    if report:
        _check_report(report, verdicts, overwrite)
    loaded = Profile.load(Settings.load(profile=profile).profile)
    judged, contents = Accounts(account_thresholds(loaded)), _Contents()
    file = InputFile(verdicts, FileFormat.JSONL, encoding)
    judged.add(contents.counted(_events(file)))
    contents.check(file.name, loaded.name, complete)

    ranked = judged.ranked()
    shown = list(islice(ranked, top))
    labels: Counter[Label] = Counter()
    for verdict in chain(shown, ranked):
        labels[verdict.label] += 1
        if as_json:
            sys.stdout.write(verdict.to_json() + "\n")
    if not as_json:
        Console(width=None if sys.stdout.isatty() else 200).print(account_table(shown))
    note(
        account_summary(labels)
        + (f" The first {top:,} are shown (--top)." if labels.total() > top and not as_json else "")
        + (f" Lines left out: {file.unreadable:,}." if file.unreadable else "")
    )
    if report:
        _write_report(report, judged, shown, labels)


def _events(file: InputFile) -> Iterator[Event]:
    if not any(file.is_json_lines_with({"schema", key}) for key in ("label", "deleted", "reset")):
        raise UserError(
            f"{file.name} holds no verdicts. Make them with: telescope score POSTS"
            " --author-column NAME > verdicts.jsonl"
        )
    with progress("Reading", None if file.share_read is None else 1) as bar:
        for row in file.rows("schema"):
            try:
                yield event_of(row.values)
            except ValidationError as error:
                problem = error.errors()[0]
                file.reject(row, f"it is not a verdict ({problem['loc'][0]}: {problem['msg']})")
            if row.number % _LINES_BETWEEN_UPDATES == 0:
                bar.update(file.share_read)


@dataclass
class _Contents:
    """What tells whether a file is fit to judge accounts by."""

    labels: Counter[Label] = field(default_factory=Counter)
    profiles: set[str] = field(default_factory=set)
    with_author: int = 0
    with_evidence: int = 0

    def counted(self, events: Iterable[Event]) -> Iterator[Event]:
        for event in events:
            if isinstance(event, Verdict):
                self.labels[event.label] += 1
                self.profiles.add(event.profile)
                self.with_author += bool(event.author)
                self.with_evidence += event.evidence is not None
            yield event

    def check(self, file: str, profile: str, complete: bool) -> None:
        if self.labels["machine"] and not self.labels["human"] and not complete:
            raise UserError(
                f"{file} holds only flagged verdicts, and judging an account needs them all. Use"
                " those of TELESCOPE_EVIDENCE_TOPIC, of `replay` or of `score`. If no verdict is"
                " missing, add --complete."
            )
        if not self.with_author:
            raise UserError(
                f"No verdict in {file} has an author. Score the posts with --author-column, or"
                " with TELESCOPE_AUTHOR_FIELD."
            )
        if not self.with_evidence and self.labels["human"]:
            raise UserError(
                f"No verdict in {file} has evidence. Score the posts again, with a profile that"
                " `telescope calibrate` wrote."
            )
        if anonymous := self.labels.total() - self.with_author:
            note(f"Left out {anonymous:,} verdicts that have no author.")
        names = sorted({name.rpartition("@")[0] for name in self.profiles})
        if profile not in names:
            note(
                f"Warning: the verdicts are by {', '.join(names[:3])}, and the account thresholds"
                f" are those of {profile}. Give --profile."
            )


def _check_report(report: Path, verdicts: Path, overwrite: bool) -> None:
    if report.exists() and verdicts.exists() and report.samefile(verdicts):
        raise UserError(f"{report} is the input, and would be overwritten. Write elsewhere.")
    if report.exists() and not overwrite:
        raise UserError(f"{report} exists. Choose another --report, or add --overwrite.")


def _write_report(
    report: Path, judged: Accounts, shown: list[AccountVerdict], labels: Counter[Label]
) -> None:
    from telescope.cli.accounts.report import report_html

    page = report_html(judged, shown, account_summary(labels))
    try:
        report.parent.mkdir(parents=True, exist_ok=True)
        report.write_text(page, "utf-8")
    except OSError as error:
        raise UserError(f"Cannot write {report}: {error.strerror}. Choose another place.") from None
    note(f"Wrote the report to {report}.")
