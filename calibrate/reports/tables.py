"""The look of every table of figures on the terminal."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table

from telescope.cli.terminal import plain


def figure_table(names: Sequence[str], figures: Sequence[str], title: str = "") -> Table:
    """Columns of `names`, then columns of `figures`. A narrow terminal folds cells, never cuts."""
    table = Table(
        title=plain(title, "bold") if title else None,
        title_justify="left",
        min_width=min(len(title), 78),
        box=box.SIMPLE_HEAD,
        show_edge=False,
        pad_edge=False,
        collapse_padding=True,
    )
    for heading in names:
        table.add_column(plain(heading), overflow="fold")
    for heading in figures:
        table.add_column(plain(heading), justify="right", overflow="fold")
    return table


def print_tables(tables: Iterable[Table]) -> None:
    """On standard output. A file or a pipe has no edge to fold at."""
    console = Console()
    if not console.is_terminal:
        console.width = 200
    for table in tables:
        if console.measure(table).maximum >= console.width:
            table.padding = 0
        console.print(table)
        console.print()
