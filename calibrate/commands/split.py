"""`telescope split`."""

import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer
from rich.table import Table

from calibrate.commands.options import DataArgument, LimitOption, SeedOption, with_data_options
from calibrate.data.examples import DataOptions, Example, likely_language, read_examples, sample
from calibrate.data.own_words import in_own_words
from calibrate.data.splitting import split_examples
from calibrate.reports.tables import figure_table, print_tables
from telescope.cli.options import MarkupOption
from telescope.cli.terminal import note
from telescope.errors import UserError
from telescope.settings import Settings
from telescope.writing import refuse_to_lose, refuse_to_overwrite, staged, write_text


@with_data_options
def split(
    data: DataArgument,
    out: Annotated[Path, typer.Option(help="The folder for the three JSON Lines files.")],
    options: DataOptions,
    calibration: Annotated[float, typer.Option(help="The share to calibrate on.")] = 0.2,
    test: Annotated[float, typer.Option(help="The share to test on.")] = 0.2,
    limit: LimitOption = 0,
    seed: SeedOption = 0,
    overwrite: Annotated[
        bool, typer.Option(help="Replace other files of those names in --out.")
    ] = False,
    markup: MarkupOption = None,
) -> None:
    """Divide data into training, calibration and test parts that share no group and no text."""
    shares = {"train": round(1 - calibration - test, 9), "calibration": calibration, "test": test}
    if not all(share >= 0 for share in shares.values()):
        raise UserError("--calibration and --test must add up to between 0 and 1. 20% is 0.2.")
    files = {part: out / f"{part}.jsonl" for part in shares}
    refuse_to_overwrite(files.values(), data)
    as_written = read_examples(data, options)
    # Languages and copies are told by the authors' own words. The files get the rows as they were.
    own_words = in_own_words(as_written, Settings.load(markup=markup).markup)
    examples = [own if own.text else row for own, row in zip(own_words, as_written, strict=True)]
    original_of = dict(zip(map(id, examples), as_written, strict=True))
    parts = split_examples(sample(examples, limit, seed) if limit else examples, shares, seed)
    if empty := [part for part, rows in parts.items() if shares[part] and not rows]:
        raise UserError(
            f"The data has too few separate groups to fill the {empty[0]} part. Add rows, or name a"
            " finer --group-column."
        )
    contents = {files[part].name: [original_of[id(row)] for row in parts[part]] for part in parts}
    _write(out, contents, overwrite)
    print_tables([_summary(parts)])
    note(f"Wrote {', '.join(map(str, files.values()))}.")


def _write(folder: Path, contents: dict[str, list[Example]], overwrite: bool) -> None:
    """All or none: files of two different splits would share texts."""
    with staged(folder) as staging:
        for name, rows in contents.items():
            write_text(staging / name, _lines(rows))
            if not overwrite and (folder / name).is_file():
                content = (staging / name).read_bytes()
                refuse_to_lose(folder / name, content.__eq__, len(content) + 1)


def _lines(rows: list[Example]) -> Iterator[str]:
    return (json.dumps(row.to_record(), ensure_ascii=False) + "\n" for row in rows)


def _summary(parts: dict[str, list[Example]]) -> Table:
    counts = [
        Counter((likely_language(row), row.label or "none") for row in rows)
        for rows in parts.values()
    ]
    table = figure_table(["Language", "Label"], [part.capitalize() for part in parts])
    for stratum in sorted(set().union(*counts)):
        table.add_row(*stratum, *(f"{count[stratum]:,}" for count in counts))
    return table
