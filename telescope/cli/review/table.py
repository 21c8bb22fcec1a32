"""Cases as a table on the terminal."""

from collections.abc import Iterable

from rich.table import Table

from telescope.cli.terminal import plain
from telescope.review import Case
from telescope.review.suspects import POSTS_TO_READ


def case_table(cases: Iterable[Case]) -> Table:
    table = Table(box=None, padding=(0, 1, 0, 0))
    table.add_column("Day", no_wrap=True)
    table.add_column("Rank", justify="right", no_wrap=True)
    table.add_column("Kind", no_wrap=True)
    table.add_column("Author", overflow="fold")
    table.add_column("Score", justify="right", no_wrap=True)
    table.add_column("Posts to read", overflow="fold")
    for case in cases:
        more = len(case.posts) - POSTS_TO_READ
        table.add_row(
            str(case.day),
            str(case.rank or "-"),
            case.kind,
            plain(case.author or "-"),
            f"{case.score:.2f}" if case.rank else "-",
            plain(", ".join(case.posts[:POSTS_TO_READ]) + (f" and {more:,} more" * (more > 0))),
        )
    return table
