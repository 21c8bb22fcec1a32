"""The posts of a file."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from telescope.accounts import AccountReset
from telescope.errors import BadRecordError, listed
from telescope.events.fields import PostFields
from telescope.events.reader import EventReader, PassedOver
from telescope.events.rules import EventKind, EventRules
from telescope.files.date_order import with_date_order
from telescope.files.input_file import InputFile
from telescope.files.rows import RowWarnings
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
) -> Iterator[Post | Deletion | AccountReset]:
    """In the file's order, with deletions of posts and of accounts.

    A post's id is its own, or else its row number.
    """
    reader, warnings = EventReader(fields, rules or EventRules()), RowWarnings()
    unseen, has_posts = fields.named, False  # only a table has a header to check them against
    events = file.events(fields.text, fields.named, rules)
    for kind, row in with_date_order(events, fields.time) if fields.time else events:
        if kind in (EventKind.POST, EventKind.EDIT):
            unseen, has_posts = [name for name in unseen if row.get(name) is None], True
        try:
            read = reader.read_as(kind, row, str(row.number), warn=partial(warnings.add, row))
        except BadRecordError as error:
            file.reject(row, str(error))
            continue
        if not isinstance(read, PassedOver):
            yield read
    if unseen and has_posts:
        note(f"Warning: no post in {file.name} has {listed(unseen)}. Check the column's name.")
