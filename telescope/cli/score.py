"""`telescope score`."""

import sys
from collections import Counter
from collections.abc import Iterator
from itertools import chain, groupby, islice
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console

from telescope.accounts import AccountReset
from telescope.cli.explanation import print_explanations
from telescope.cli.file_options import (
    PANEL,
    AuthorColumnOption,
    DeleteWhenOption,
    EditWhenOption,
    EncodingOption,
    EraseWhenOption,
    FilterOption,
    FormatOption,
    IdColumnOption,
    RowsOption,
    TextColumnOption,
    TimeColumnOption,
    column_option,
)
from telescope.cli.options import CascadeOption, MarkupOption, ProfileOption
from telescope.cli.terminal import loading_models, note, plain, progress
from telescope.cli.verdict_table import VerdictTable, summary
from telescope.detector import Detector
from telescope.errors import UserError
from telescope.files import EventRules, InputFile, PostFields, posts_and_deletions
from telescope.files.read_ahead import chunks_of
from telescope.post import Post
from telescope.profiles.profile import Profile
from telescope.settings import Settings
from telescope.text.language import unsupported_advice
from telescope.verdict import Deletion, Label


def score(
    file: Annotated[
        Path, typer.Argument(help="CSV, JSON, Parquet, a workbook or a post a line; or -.")
    ],
    profile: ProfileOption = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print JSON Lines, even on a terminal.")
    ] = False,
    explain: Annotated[
        bool, typer.Option("--explain", help="Show how much each sentence weighs in the score.")
    ] = False,
    max_fpr: Annotated[
        float | None, typer.Option(help="Move the thresholds to this false positive rate.")
    ] = None,
    cascade: CascadeOption = None,
    markup: MarkupOption = None,
    text_column: TextColumnOption = None,
    id_column: IdColumnOption = None,
    language_column: Annotated[
        str | None, column_option("--language-column", "a hint of the language", "none")
    ] = None,
    keep: Annotated[
        list[str] | None,
        typer.Option(help="A column to copy to the verdict. Repeatable.", rich_help_panel=PANEL),
    ] = None,
    file_format: FormatOption = None,
    encoding: EncodingOption = None,
    rows: RowsOption = None,
    author_column: AuthorColumnOption = None,
    time_column: TimeColumnOption = None,
    row_filter: FilterOption = None,
    delete_when: DeleteWhenOption = None,
    edit_when: EditWhenOption = None,
    erase_when: EraseWhenOption = None,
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
        author_field=author_column,
        time_field=time_column,
        filter=row_filter,
        delete_when=delete_when,
        edit_when=edit_when,
        erase_when=erase_when,
    )
    source = InputFile(file, file_format, encoding, rows)
    fields, rules = PostFields.from_settings(settings), EventRules.from_settings(settings)
    events = posts_and_deletions(source, fields, rules)
    if not (source.is_stdin or file.is_fifo()):
        # A wrong path or column is refused before the models load.
        events = chain(list(islice(events, 1)), events)
    with loading_models(settings.profile):
        detector = Detector.from_settings(settings)

    labels: Counter[Label] = Counter()
    unsupported: Counter[str | None] = Counter()
    deletions = 0
    console = Console()
    table = VerdictTable(console) if sys.stdout.isatty() and not as_json else None
    # The bar shows the share of the file that is read: nobody knows its number of posts.
    with progress("0 posts", None if source.share_read is None else 1) as bar:
        for chunk in chunks_of(events):
            posts = [each for each in chunk if isinstance(each, Post)]
            explanations = [detector.explain(post) for post in posts if explain]
            verdicts = [each.verdict for each in explanations] or detector.detect(posts)
            labels.update(verdict.label for verdict in verdicts)
            unsupported.update(v.language for v in verdicts if v.reason == "unsupported_language")
            deletions += len(chunk) - len(posts)
            with bar.hidden():
                for run in _in_order(chunk):
                    if not isinstance(run, slice):
                        if table or (explain and not as_json):
                            console.print(plain(_deleted(run), "dim"))
                        else:
                            print(run.to_json(), flush=True)
                    elif explain:
                        print_explanations(explanations[run], console, as_json)
                    elif table:
                        table.add(posts[run], verdicts[run])
                    else:
                        print(*(each.to_json() for each in verdicts[run]), sep="\n", flush=True)
            bar.update(source.share_read, f"{labels.total():,} posts")
    if source.unreadable and not (labels or deletions):
        raise UserError(f"No row of {source.name} holds a post. Check --text-column.")
    if unsupported:
        note(unsupported_advice(unsupported, Profile.load(settings.profile).spec.languages))
    counts = {
        "Deletions": deletions,
        "Rows passed over": source.passed_over,
        "Rows left out": source.unreadable,
    }
    note(summary(labels) + "".join(f" {name}: {n:,}." for name, n in counts.items() if n))


def _deleted(event: Deletion | AccountReset) -> str:
    subject = event.id if isinstance(event, Deletion) else f"The account {event.author}"
    return f"{subject[:100]} was deleted."


def _in_order(
    chunk: list[Post | Deletion | AccountReset],
) -> Iterator[slice | Deletion | AccountReset]:
    """Each deletion, and each run of posts between them as a slice of the chunk's posts."""
    stop = 0
    for are_posts, run in groupby(chunk, lambda each: isinstance(each, Post)):
        if are_posts:
            yield slice(stop, stop := stop + len(list(run)))
        else:
            yield from (each for each in run if not isinstance(each, Post))
