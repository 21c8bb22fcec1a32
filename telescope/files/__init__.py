"""Users' files as rows, and rows and decoded records as posts."""

from telescope.events.fields import PostFields
from telescope.events.rules import EventKind, EventRules
from telescope.files.input_file import FileFormat, InputFile
from telescope.files.posts import posts_and_deletions, posts_of, read_posts
from telescope.files.rows import Row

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
