"""The posts of a file."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from telescope.files.input_file import InputFile
from telescope.files.languages import LanguageColumn
from telescope.post import Post
from telescope.settings import Settings


@dataclass(frozen=True)
class PostColumns:
    """Where a row holds each part of a post: a column's name, or a JMESPath."""

    text: str = "text"
    id: str = "id"
    language: str | None = None
    keep: Sequence[str] = ()

    @classmethod
    def from_settings(cls, settings: Settings) -> Self:
        return cls(
            settings.text_field, settings.id_field, settings.language_field, settings.keep_fields
        )


def read_posts(path: Path | str, columns: PostColumns | None = None) -> Iterator[Post]:
    """Streams a file, or `-`. Unreadable rows are reported on standard error."""
    return posts_of(InputFile(path), columns or PostColumns())


def posts_of(file: InputFile, columns: PostColumns) -> Iterator[Post]:
    """A post's id is its own, or else its row number."""
    required = [*columns.keep, *filter(None, [columns.language])]
    if columns.id != PostColumns.id:
        required.append(columns.id)
    language = LanguageColumn(columns.language, file.name) if columns.language else None
    for row in file.rows(columns.text, required):
        text = row.get(columns.text)
        if not isinstance(text, str):
            file.reject(row, f"its {columns.text!r} is not a string")
            continue
        yield Post(
            text=text,
            id=row.get_string(columns.id) or str(row.number),
            language=language.code_in(row) if language else None,
            fields={name: row.get(name) for name in columns.keep},
        )
