"""Moderators' decisions: what the page of `review` downloads, or a moderation tool's export."""

import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from telescope.errors import UserError, listed, shown
from telescope.events.rules import EventRules
from telescope.files.input_file import FileFormat, InputFile, refuse_if_mostly_unreadable
from telescope.files.labels import label_meanings
from telescope.files.rows import Row, column_key, folded
from telescope.review.formats import Decision
from telescope.text.printable import note

_WHOLE_NUMBER = re.compile(r"(\d+)[.,]0+")
# What a spreadsheet would run as a formula, or rewrite as a number or a date. It leaves short
# whole numbers alone. An id that looks guarded is guarded again, so that the guard can come off.
_NEEDS_GUARD = re.compile(
    r"(?!(0|[1-9]\d{0,10})\Z)'*([\s=+\-@＝＋－＠]|[\d.][\d\s.,:/eE%+-]*\Z)|'+\d"
)


@dataclass(frozen=True)
class DecisionOptions:
    """How to read another tool's export. A column left as None has its usual name."""

    id_column: str | None = None
    label_column: str | None = None
    machine_labels: Sequence[str] | None = None
    human_labels: Sequence[str] | None = None
    file_format: FileFormat | None = None
    encoding: str | None = None
    row_filter: str | None = None
    rows: str | None = None


class Decisions(Mapping[str, Decision]):
    """By post id. An export may write the id 17 as 17.0, and the post 17 still finds it."""

    def __init__(self, by_id: Mapping[str, Decision] | None = None, file_name: str = "") -> None:
        self._by_id, self._file_name = by_id or {}, file_name
        numbers = filter(None, map(_WHOLE_NUMBER.fullmatch, self._by_id))
        self._written_as = {number[1]: number[0] for number in numbers}

    def __getitem__(self, post: str) -> Decision:
        return self._by_id[self._key(post)]

    def __iter__(self) -> Iterator[str]:
        return iter(self._by_id)

    def __len__(self) -> int:
        return len(self._by_id)

    def for_posts(self, posts: Iterable[str], noun: str = "post") -> dict[str, Decision]:
        """The decisions on these posts. It reports the others, and refuses if there is none."""
        if not self:
            raise UserError(
                f"{self._file_name} has no rows with a decision. Check the export, and any"
                " --filter."
            )
        first = list(islice(posts := iter(posts), 3))
        keys = {
            post: key for post in chain(first, posts) if (key := self._key(post)) in self._by_id
        }
        if not keys:
            raise UserError(
                f"No decision has the id of a {noun}. The decisions have {listed(islice(self, 3))},"
                f" and the {noun}s {listed(first)}. Name the column of the posts' ids with"
                " --id-column."
            )
        matched = set(keys.values())
        if others := [key for key in self if key not in matched]:
            some = listed(others[:6], 5)
            note(f"Left out {len(others):,} decisions that have no {noun}: {some}.")
        return {post: self._by_id[key] for post, key in keys.items()}

    def _key(self, post: str) -> str:
        if post in self._by_id:
            return post
        return self._written_as.get(post) or post.rstrip()  # a cell is read without its padding


def guarded(post: str) -> str:
    """An id as a cell that a spreadsheet keeps as text. `read_decisions` takes the guard off."""
    return f"'{post}" if _NEEDS_GUARD.match(post) else post


def _unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _NEEDS_GUARD.match(cell, 1) else cell


def read_decisions(path: Path, options: DecisionOptions | None = None) -> Decisions:
    """A row with no decision is still under review, and a post decided both ways is left out."""
    options = options or DecisionOptions()
    file, rows = _opened(path, options)
    decided = list(_decided(file, rows, options))
    if decided or file.unreadable:
        refuse_if_mostly_unreadable(file, len(decided))
    meanings = label_meanings(
        {row.label for row in decided}, options.machine_labels or (), options.human_labels or ()
    )
    by_id: dict[str, Decision] = {}
    disputed: dict[str, None] = {}
    for post, label, kind, chance in decided:
        decision = Decision(meanings[label], kind, chance)
        if by_id.setdefault(post, decision).truth != decision.truth:
            disputed[post] = None
        elif chance:  # a post of an audit stays one, though a later case shows it too
            by_id[post] = decision
    for post in disputed:
        del by_id[post]
    if disputed:
        note(
            f"Warning: left out {len(disputed):,} posts that {file.name} decides both ways:"
            f" {listed(disputed, 3)}. Export only the final decision on each post."
        )
    return Decisions(by_id, file.name)


class _Decided(NamedTuple):
    post: str
    label: str
    kind: str | None
    chance: float | None


def _opened(path: Path, options: DecisionOptions) -> tuple[InputFile, Iterator[Row]]:
    """A header is found by its column of ids, which has two usual names. A pipe gets one try."""
    usual = ["id", "post_id"] if path.is_file() else ["post_id || id"]
    rules = EventRules(options.row_filter)  # TELESCOPE_FILTER is for posts, not for decisions
    problems = []
    for column in [options.id_column] if options.id_column else usual:
        file = InputFile(path, options.file_format, options.encoding, options.rows)
        rows = file.rows(column, rules=rules)
        try:
            return file, chain(list(islice(rows, 1)), rows)
        except UserError as error:
            problems.append(str(error))
    advice = "Call the column of ids post_id, or give --id-column"
    raise UserError(
        problems[0].replace("Name the right one with --text-column or its like", advice)
    )


def _decided(file: InputFile, rows: Iterator[Row], options: DecisionOptions) -> Iterator[_Decided]:
    if (first := next(rows, None)) is None:
        return
    id_column = options.id_column or _id_column(first, file)
    names = [options.label_column] if options.label_column else ["decision", "label"]
    has_column, waiting = False, 0
    for row in chain([first], rows):
        name = next((name for name in names if _has(row, name)), names[0])
        label = row.get_string(name)
        has_column = has_column or label is not None or _has(row, name)
        if label is None:
            waiting += 1
        elif (post := row.get_string(id_column)) is None:
            file.reject(row, f"it has no {id_column!r}")
        else:
            kind = sys.intern(folded(row.get_string("kind") or "")) or None
            try:
                yield _Decided(_unguarded(post), sys.intern(label), kind, _chance(row))
            except ValueError:
                file.reject(row, f"its chance, {shown(row.get('chance'))}, is not from 0 to 1")
    if not has_column:
        raise UserError(
            f"{file.name} has no decision in a column {' or '.join(map(repr, names))}; it has"
            f" {listed(first.values)}. Name the right one with --label-column."
        )
    if waiting:
        note(f"Left out {waiting:,} rows of {file.name} that have no decision yet.")


def _chance(row: Row) -> float | None:
    """A spreadsheet may save it with a decimal comma, or as a percentage."""
    if (cell := row.get_string("chance")) is None:
        return None
    chance = float(cell.removesuffix("%").replace(",", ".")) / (100 if cell.endswith("%") else 1)
    if not 0 < chance <= 1:
        raise ValueError(cell)
    return chance


def _id_column(row: Row, file: InputFile) -> str:
    """Beside `post_id`, `id` numbers the decisions, and might match the wrong posts."""
    if not _has(row, "post_id"):
        return "id"
    if _has(row, "id"):
        note(f"Matching {file.name} by post_id, not by id. --id-column changes that.")
    return "post_id"


def _has(row: Row, column: str) -> bool:
    return column in row.values or column_key(column) in map(column_key, row.values)
