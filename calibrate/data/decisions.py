"""Moderators' decisions, read from a moderation tool's export."""

import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from pathlib import Path

from calibrate.data.examples import DataOptions, refuse_if_mostly_unreadable
from calibrate.data.labels import Truth
from telescope.cli.terminal import note
from telescope.errors import UserError, listed
from telescope.files import EventRules, InputFile, Row
from telescope.files.rows import column_key

# A spreadsheet keeps 15 digits of a long number, and shows it like 1.23457E+18.
_ROUNDED_ID = re.compile(r"\d[.,]\d+E\+\d\d")
_WHOLE_NUMBER = re.compile(r"(\d+)[.,]0+")


def read_decisions(path: Path, options: DataOptions) -> dict[str, Truth]:
    """Who wrote each decided post, by its id. A row with no decision is still under review."""
    file, rows = _opened(path, options)
    decided = list(_decided(file, rows, options))
    meanings = options.meanings({decision for _, decision in decided})
    refuse_if_mostly_unreadable(file, len(decided))
    truths: dict[str, Truth] = {}
    disputed: dict[str, None] = {}
    for post, decision in decided:
        if truths.setdefault(post, meanings[decision]) != meanings[decision]:
            disputed[post] = None
    for post in disputed:
        del truths[post]
    if disputed:
        note(
            f"Warning: left out {len(disputed):,} posts that {file.name} decides both ways:"
            f" {listed(disputed, 3)}. Export only the final decision on each post."
        )
    return truths


def with_ids_of(posts: Iterable[str], truths: Mapping[str, Truth]) -> Mapping[str, Truth]:
    """An export may write the id 17 as 17.0. Such a decision takes the id that the posts have."""
    whole = {match[1]: post for post in truths if (match := _WHOLE_NUMBER.fullmatch(post))}
    renamed = {whole[post]: post for post in posts if post in whole and post not in truths}
    return {renamed.get(post, post): truth for post, truth in truths.items()} if renamed else truths


def _opened(path: Path, options: DataOptions) -> tuple[InputFile, Iterator[Row]]:
    """A header is found by its column of ids, which has two usual names. A pipe gets one try."""
    usual = ["id", "post_id"] if path.is_file() else ["id"]
    rules = EventRules(options.row_filter)  # TELESCOPE_FILTER is for posts, not for decisions
    problems = []
    for column in [options.id_column] if options.id_column else usual:
        file = options.open(path)
        rows = file.rows(column, rules=rules)
        try:
            return file, chain(list(islice(rows, 1)), rows)
        except UserError as error:
            problems.append(str(error))
    raise UserError(problems[0].replace("--text-column or its like", "--id-column"))


def _decided(
    file: InputFile, rows: Iterator[Row], options: DataOptions
) -> Iterator[tuple[str, str]]:
    if (first := next(rows, None)) is None:
        raise UserError(f"{file.name} has no rows to read. Check the export, and any --filter.")
    id_column = options.id_column or _id_column(first, file)
    names = [options.label_column] if options.label_column else ["decision", "label"]
    total = waiting = 0
    for row in chain([first], rows):
        total += 1
        name = next((name for name in names if _has(row, name)), names[0])
        if (decision := row.get_string(name)) is None:
            waiting += 1
        elif (post := row.get_string(id_column)) is None:
            file.reject(row, f"it has no {id_column!r}")
        elif _ROUNDED_ID.fullmatch(post):
            raise UserError(
                f"{file.name}, line {row.line}: a spreadsheet has rounded the id to {post}. Export"
                " the decisions again, and open the column of ids as text."
            )
        else:
            yield post, sys.intern(decision)
    if waiting == total:
        raise UserError(
            f"{file.name} has no decision in a column {' or '.join(map(repr, names))}; it has"
            f" {listed(first.values)}. Name the right one with --label-column."
        )
    if waiting:
        note(f"Left out {waiting:,} rows of {file.name} that have no decision yet.")


def _id_column(row: Row, file: InputFile) -> str:
    """Beside `post_id`, `id` numbers the decisions, and might match the wrong posts."""
    if not _has(row, "post_id"):
        return "id"
    if _has(row, "id"):
        note(f"Matching {file.name} by post_id, not by id. --id-column changes that.")
    return "post_id"


def _has(row: Row, column: str) -> bool:
    return column in row.values or column_key(column) in map(column_key, row.values)
