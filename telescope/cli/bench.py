"""`telescope bench`."""

from itertools import islice
from pathlib import Path
from typing import Annotated

import typer
from rich import box
from rich.table import Table

from telescope.cli.file_options import EncodingOption, FormatOption, RowsOption, TextColumnOption
from telescope.cli.options import MarkupOption, ProfileOption
from telescope.cli.terminal import loading_models, note, stderr
from telescope.files import EventRules, InputFile, PostFields, posts_of
from telescope.profiles.profile import Profile
from telescope.scoring.runner import RecentResults
from telescope.settings import PREFIX, Settings

_MOST_POSTS = 2000
_WAIT_SHARE = 0.1  # of a batch's time: waiting that long for company costs little


def bench(
    file: Annotated[
        Path | None, typer.Argument(help="Posts like yours.", show_default="model-written ones")
    ] = None,
    profile: ProfileOption = None,
    seconds: Annotated[float, typer.Option(help="For each setting.", min=0)] = 10,
    markup: MarkupOption = None,
    text_column: TextColumnOption = None,
    file_format: FormatOption = None,
    encoding: EncodingOption = None,
    rows: RowsOption = None,
) -> None:
    """Try batch settings on this machine, and print the lines to use."""
    from telescope.cli.batch_trials import recommended, sample_posts, trials

    settings = Settings.load(profile=profile, markup=markup, text_field=text_column)
    spec = Profile.load(settings.profile).spec
    posts = sample_posts(spec.languages[0], _MOST_POSTS)
    if file:
        source = InputFile(file, file_format, encoding, rows)
        fields, events = PostFields.from_settings(settings), EventRules.from_settings(settings)
        posts = list(islice(posts_of(source, fields, events), _MOST_POSTS))

    from telescope.scoring.pipeline import Pipeline

    with loading_models(settings.profile):
        pipeline = Pipeline.from_settings(spec, RecentResults(max_tokens=0), settings)
    note(f"Trying each setting for about {seconds:g} seconds. Run nothing else meanwhile.")
    with stderr.status("Measuring"):
        tried = list(trials(pipeline, posts, seconds))
    best = recommended(tried)

    table = Table(box=box.SIMPLE_HEAD)
    for heading in ("BATCH_SIZE", "BATCH_TOKENS", "Tokens/s", "Delay of a batch", "Peak memory"):
        table.add_column(heading, justify="right")
    for trial in tried:
        table.add_row(
            str(trial.limits.texts),
            str(trial.limits.tokens),
            f"{trial.tokens_per_second:,.0f}",
            f"{1000 * trial.batch_seconds:,.0f} ms",
            f"{trial.memory_bytes / 1e9:.2f} GB",
            style="bold" if trial is best else None,
        )
    stderr.print(table)
    print(f"{PREFIX}BATCH_SIZE={best.limits.texts}")
    print(f"{PREFIX}BATCH_TOKENS={best.limits.tokens}")
    print(f"{PREFIX}BATCH_WAIT_MS={max(1, round(1000 * _WAIT_SHARE * best.batch_seconds))}")
