"""Verdicts as a table that grows on the terminal."""

from collections import Counter
from collections.abc import Sequence

from rich.console import Console
from rich.table import Table

from telescope.cli.terminal import plain
from telescope.post import Post
from telescope.verdict import Label, Verdict

_STYLES = {"machine": "bold red", "human": "green", "undecided": "yellow"}


class VerdictTable:
    """Columns have fixed widths, so that rows line up however many arrive at a time."""

    def __init__(self, console: Console) -> None:
        self._console = console
        self._is_new = True

    def add(self, posts: Sequence[Post], verdicts: Sequence[Verdict]) -> None:
        table = Table(box=None, show_header=self._is_new, expand=True, padding=(0, 1, 0, 0))
        table.add_column("Id", width=max(8, min(24, self._console.width // 8)), overflow="fold")
        table.add_column("Verdict", width=9)
        table.add_column("Lang", width=4)
        table.add_column("Tokens", width=6, justify="right")
        table.add_column("Score", width=7, justify="right")
        table.add_column("Threshold", width=9, justify="right")
        table.add_column("Text", ratio=1, no_wrap=True)
        for post, verdict in zip(posts, verdicts, strict=True):
            reason = plain(f"({verdict.reason}) " if verdict.reason else "", "yellow")
            table.add_row(
                plain(verdict.id[:100]),
                plain(verdict.label, _STYLES[verdict.label]),
                plain(verdict.language or "-"),
                str(verdict.tokens),
                _figure(verdict.score),
                _figure(verdict.threshold),
                plain("").append(reason).append(plain(post.text[: self._console.width])),
            )
        self._console.print(table)
        self._is_new = False


def summary(labels: Counter[Label]) -> str:
    posts = f"{labels.total():,} post{'' if labels.total() == 1 else 's'}"
    return (
        f"{posts}: {labels['machine']:,} flagged as machine, {labels['human']:,} not flagged,"
        f" {labels['undecided']:,} undecided."
    )


def _figure(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f}"
