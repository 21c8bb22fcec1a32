"""`telescope demo`."""

import signal
from collections import Counter
from itertools import chain, islice
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console

from consumer.demo.samples import sample_posts, scorecard
from telescope.cli.file_options import (
    EncodingOption,
    FormatOption,
    IdColumnOption,
    TextColumnOption,
)
from telescope.cli.options import ProfileOption
from telescope.cli.terminal import note, plain
from telescope.cli.verdict_table import VerdictTable, summary
from telescope.detector import Detector
from telescope.errors import UserError
from telescope.files import InputFile, PostFields, posts_of
from telescope.files.read_ahead import chunks_of
from telescope.settings import Settings
from telescope.verdict import Label, Verdict


def demo(
    file: Annotated[
        Path | None,
        typer.Argument(help="Posts, as `score` reads them.", show_default="built-in samples"),
    ] = None,
    profile: ProfileOption = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON Lines.")] = False,
    text_column: TextColumnOption = None,
    id_column: IdColumnOption = None,
    file_format: FormatOption = None,
    encoding: EncodingOption = None,
) -> None:
    """Run the service on an embedded broker, feed it posts, and show the verdicts."""
    from consumer.demo.round_trip import round_trip
    from consumer.observability.logs import configure_logs

    settings = Settings.load(profile=profile, text_field=text_column, id_field=id_column)
    source = InputFile(file, file_format, encoding) if file else None
    posts = posts_of(source, PostFields.from_settings(settings)) if source else iter(sample_posts())
    # A wrong path or column is refused before the models load.
    if not (first := list(islice(posts, 1))):
        raise UserError(f"{file} holds no post. Check the file, and --text-column.")

    configure_logs("error")
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # nothing to save, so Ctrl-C waits for no thread
    note(f"Starting an embedded broker and loading {settings.profile}. A first run downloads it.")
    console = Console()
    table = VerdictTable(console)
    labels: Counter[Label] = Counter()
    of_samples: list[Verdict] = []
    with round_trip(settings, Detector.from_settings) as service:
        for chunk in chunks_of(chain(first, posts)):
            for judged, verdicts in service.judge(chunk):
                labels.update(verdict.label for verdict in verdicts)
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
