"""`telescope score`."""

import sys
from collections import Counter
from itertools import chain, islice
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console

from telescope.cli.explanation import print_explanations
from telescope.cli.file_options import (
    PANEL,
    EncodingOption,
    FormatOption,
    IdColumnOption,
    TextColumnOption,
    column_option,
)
from telescope.cli.options import CascadeOption, MarkupOption, ProfileOption
from telescope.cli.terminal import loading_models, note, progress
from telescope.cli.verdict_table import VerdictTable, summary
from telescope.detector import Detector
from telescope.errors import UserError
from telescope.files import InputFile, PostColumns, posts_of
from telescope.files.read_ahead import chunks_of
from telescope.settings import Settings
from telescope.verdict import Label


def score(
    file: Annotated[
        Path, typer.Argument(help="CSV, TSV, JSON Lines or a post a line; gzip of these; or -.")
    ],
    profile: ProfileOption = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print JSON Lines, even on a terminal.")
    ] = False,
    explain: Annotated[
        bool, typer.Option("--explain", help="Shade each token by how predictable it was.")
    ] = False,
    max_fpr: Annotated[
        float | None, typer.Option(help="Move the thresholds to this false positive rate.")
    ] = None,
    cascade: CascadeOption = None,
    markup: MarkupOption = None,
    text_column: TextColumnOption = None,
    id_column: IdColumnOption = None,
    language_column: Annotated[
        str | None, column_option("--language-column", "a language to trust", "none")
    ] = None,
    keep: Annotated[
        list[str] | None,
        typer.Option(help="A column to copy to the verdict. Repeatable.", rich_help_panel=PANEL),
    ] = None,
    file_format: FormatOption = None,
    encoding: EncodingOption = None,
) -> None:
    """Give a verdict for each post of a file, in order."""
    settings = Settings.load(
        profile=profile,
        max_fpr=max_fpr,
        cascade=cascade,
        markup=markup,
        text_field=text_column,
        id_field=id_column,
        language_field=language_column,
        keep_fields=keep or None,
    )
    source = InputFile(file, file_format, encoding)
    posts = posts_of(source, PostColumns.from_settings(settings))
    if not (source.is_stdin or file.is_fifo()):
        # A wrong path or column is refused before the models load.
        posts = chain(list(islice(posts, 1)), posts)
    with loading_models(settings.profile):
        detector = Detector.from_settings(settings)

    labels: Counter[Label] = Counter()
    console = Console()
    table = VerdictTable(console) if sys.stdout.isatty() and not as_json else None
    # The bar shows the share of the file that is read: nobody knows its number of posts.
    with progress("0 posts", None if source.share_read is None else 1) as bar:
        for chunk in chunks_of(posts):
            explanations = [detector.explain(post) for post in chunk if explain]
            verdicts = [each.verdict for each in explanations] or detector.detect(chunk)
            labels.update(verdict.label for verdict in verdicts)
            with bar.hidden():
                if explain:
                    print_explanations(explanations, console, as_json)
                elif table:
                    table.add(chunk, verdicts)
                else:
                    print(*(verdict.to_json() for verdict in verdicts), sep="\n", flush=True)
            bar.update(source.share_read, f"{labels.total():,} posts")
    if source.unreadable and not labels:
        raise UserError(f"No row of {source.name} holds a post. Check --text-column.")
    note(summary(labels) + (f" Rows left out: {source.unreadable:,}." if source.unreadable else ""))
