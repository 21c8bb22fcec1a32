"""Users' files as rows, and rows and decoded records as posts."""

from telescope.events.fields import PostFields
from telescope.events.rows import Row
from telescope.events.rules import EventKind, EventRules
from telescope.files.input_file import FileFormat, InputFile
from telescope.files.posts import posts_and_deletions, posts_of, read_posts

__all__ = [
    "EventKind",
    "EventRules",
    "FileFormat",
    "InputFile",
    "PostFields",
    "Row",
    "posts_and_deletions",
    "posts_of",
    "read_posts",
]
