"""The posts of a file."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from telescope.errors import BadRecordError
from telescope.events.fields import PostFields
from telescope.events.rows import RowWarnings, listed
from telescope.events.rules import EventKind, EventRules
from telescope.files.input_file import InputFile
from telescope.post import Post
from telescope.text.printable import note
from telescope.verdict import Deletion


def read_posts(path: Path | str, columns: PostFields | None = None) -> Iterator[Post]:
    """Streams a file, or `-`. Unreadable rows are reported on standard error."""
    return posts_of(InputFile(path), columns or PostFields())


def posts_of(
    file: InputFile, columns: PostFields, rules: EventRules | None = None
) -> Iterator[Post]:
    return (each for each in posts_and_deletions(file, columns, rules) if isinstance(each, Post))


def posts_and_deletions(
    file: InputFile, fields: PostFields, rules: EventRules | None = None
) -> Iterator[Post | Deletion]:
    """In the file's order. A post's id is its own, or else its row number."""
    warnings = RowWarnings(file.name)
    unseen, has_posts = fields.named, False  # only a table has a header to check them against
    for kind, row in file.events(fields.text, fields.named, rules):
        if kind is EventKind.DELETION:
            if deleted := fields.id_of(row):
                yield Deletion(id=deleted)
            else:
                file.reject(row, f"it is a deletion with no {fields.id!r}")
            continue
        unseen, has_posts = [name for name in unseen if row.get(name) is None], True
        try:
            is_edit, warn = kind is EventKind.EDIT, partial(warnings.add, row)
            yield fields.extract(row, str(row.number), is_edit=is_edit, warn=warn)
        except BadRecordError as error:
            file.reject(row, str(error))
    if unseen and has_posts:
        note(f"Warning: no post in {file.name} has {listed(unseen)}. Check the column's name.")
