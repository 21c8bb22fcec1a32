"""Streams the rows of a user's file, and accounts for each row that it does not give."""

import json
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path

from telescope.errors import BadRecordError, UserError
from telescope.events.rules import EventKind, EventRules
from telescope.files.formats.json_document import lists_in
from telescope.files.formats.parsing import FileFormat, FileParser
from telescope.files.rows import Row, no_column, paths_in
from telescope.text.printable import note

__all__ = ["FileFormat", "InputFile"]

_MOST_UNREADABLE_SHARE = 0.2
_ROWS_TO_FIND_TEXT = 1000
_ROWS_TO_DESCRIBE = 20
_ROWS_BEFORE_FILTER_WARNING = 10_000


class InputFile:
    """A file, or `-` for standard input, to be read once. It reports the unreadable rows."""

    def __init__(
        self,
        path: Path | str,
        file_format: FileFormat | None = None,
        encoding: str | None = None,
        rows: str | None = None,
    ) -> None:
        """`rows` is the path of the list of posts inside a JSON object."""
        self.is_stdin = str(path) == "-"
        self.name = "standard input" if self.is_stdin else str(path)
        self.unreadable = self.passed_over = 0
        self._format, self._encoding, self._list_path = file_format, encoding or "UTF-8", rows
        try:
            "".encode(self._encoding)
        except (LookupError, UnicodeError):
            raise UserError(f"{encoding!r} is not an encoding. Try cp1252 or utf-16.") from None

    @cached_property
    def _parser(self) -> FileParser:
        path = None if self.is_stdin else Path(self.name)
        return FileParser(path, self.name, self._format, self._encoding, self._list_path)

    @property
    def share_read(self) -> float | None:
        """Unknown in a pipe, and before the first row is asked for."""
        return self._parser.file.share_read if "_parser" in vars(self) else None

    def rows(
        self, text_column: str, required: Sequence[str] = (), rules: EventRules | None = None
    ) -> Iterator[Row]:
        """The rows that have `text_column`. A table's header must have `required` too."""
        for kind, row in self.events(text_column, required, rules):
            if kind is EventKind.POST or (kind is EventKind.EDIT and row.get_text(text_column)):
                yield row

    def events(
        self, text_column: str, required: Sequence[str] = (), rules: EventRules | None = None
    ) -> Iterator[tuple[EventKind, Row]]:
        """Like `rows`, with deletions, and edits that leave no text."""
        held: list[tuple[int, int, str]] = []  # until a row shows that the column is right
        others: dict[str, None] = {}
        lists: list[str] = []
        found, number = False, 0
        for line, values, problem in self._parser.parsed(text_column, required):
            self._parser.file.allowance.spend("rows")
            row, kind = Row(values or {}, self.name, number := number + 1, line), EventKind.POST
            if values is not None and problem:
                note(f"Warning: {row.place}: {problem}.")
                problem = None
            try:
                kind = rules.kind_of(values) if rules and not problem else kind
            except BadRecordError as error:
                problem = str(error)
            if kind is EventKind.PASSED_OVER:
                self.passed_over += 1
                if self.passed_over == number - len(held) == _ROWS_BEFORE_FILTER_WARNING:
                    self._warn_of_filter("so far")
                continue
            has_text = not problem and row.get(text_column) is not None
            if kind is EventKind.POST and not has_text:
                held.append((number, line, problem or f"it has no {text_column!r}"))
                if not found and len(held) <= _ROWS_TO_DESCRIBE:
                    others |= dict.fromkeys(islice(paths_in(values), 50))
                    lists = lists_in(json.dumps(values)) if len(held) == 1 else lists
            found = found or has_text
            if found and held:
                self._report(held)
            if len(held) == _ROWS_TO_FIND_TEXT:
                break
            if has_text or kind is not EventKind.POST:
                yield kind, row
        if held and others:
            raise no_column(self.name, text_column, others, lists)
        if len(held) == _ROWS_TO_FIND_TEXT or 0 < len(held) == number:
            raise UserError(f"No row of {self.name} can be read. Line {held[0][1]}: {held[0][2]}.")
        if 0 < self.passed_over == number - len(held):
            self._warn_of_filter("in all")
        self._report(held)

    def is_json_lines_with(self, keys: set[str]) -> bool:
        """Whether an object near the top has these keys. `rows` still gives every one."""
        return any(keys <= set(each.values or ()) for each in self._parser.first_records())

    def reject(self, row: Row, problem: str) -> None:
        """Report and count a row that the caller cannot use."""
        self._report([(row.number, row.line, problem)])

    def _report(self, problems: list[tuple[int, int, str]]) -> None:
        for number, line, problem in problems:
            note(f"{self.name}, row {number} (line {line}) was left out: {problem}.")
        self.unreadable += len(problems)
        problems.clear()

    def _warn_of_filter(self, when: str) -> None:
        note(
            f"Warning: the filter matches no row of {self.name} ({self.passed_over:,} {when})."
            " Check --filter or TELESCOPE_FILTER: a string goes in single quotes, kind == 'post'."
        )


def refuse_if_mostly_unreadable(file: InputFile, readable: int) -> None:
    """What is left of such a file is no fair sample of it."""
    total = readable + file.unreadable
    if not readable or file.unreadable > max(1, _MOST_UNREADABLE_SHARE * total):
        raise UserError(
            f"{file.unreadable} of the {total} rows of {file.name} cannot be used. Correct the rows"
            " named above."
        )
