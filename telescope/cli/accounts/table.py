"""Account verdicts as a table on the terminal."""

from collections import Counter
from collections.abc import Iterable, Sequence

from rich.table import Table

from telescope.accounts import AccountVerdict
from telescope.cli.terminal import plain
from telescope.verdict import Label

_STYLES = {"machine": "bold red", "human": "green", "undecided": "yellow"}


def account_table(verdicts: Iterable[AccountVerdict]) -> Table:
    table = Table(box=None, padding=(0, 1, 0, 0))
    table.add_column("Author", overflow="fold")
    table.add_column("Verdict", no_wrap=True)
    for heading in ("Posts", "Flagged", "Score", "Threshold", "Repeats"):
        table.add_column(heading, justify="right", no_wrap=True)
    table.add_column("Most suspect posts", overflow="fold")
    for verdict in verdicts:
        table.add_row(
            plain(verdict.author),
            plain(verdict.label, _STYLES[verdict.label]),
            str(verdict.posts),
            str(verdict.flagged_posts),
            "-" if verdict.score is None else f"{verdict.score:.2f}",
            f"{verdict.threshold:.2f}",
            str(verdict.repeats),
            plain(", ".join(verdict.examples)),
        )
    return table


def account_summary(labels: Counter[Label]) -> str:
    accounts = f"{labels.total():,} account{'' if labels.total() == 1 else 's'}"
    return (
        f"{accounts}: {labels['machine']:,} flagged as machine, {labels['human']:,} not flagged,"
        f" {labels['undecided']:,} with too few posts."
    )


def repeats_summary(most_repeating: Sequence[AccountVerdict], count: int) -> str:
    """A text counts once, so these accounts may rank last."""
    named = ", ".join(f"{each.author} ({each.repeats} repeats)" for each in most_repeating[:3])
    more = f" and {count - 3:,} more" if count > 3 else ""
    return f"Accounts that paste the same text again and again: {named}{more}."
