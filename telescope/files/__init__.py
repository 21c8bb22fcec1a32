"""The one reader of users' files: JSON Lines, CSV, TSV, plain text, gzip and standard input."""

from telescope.files.input_file import FileFormat, InputFile
from telescope.files.posts import PostColumns, posts_of, read_posts
from telescope.files.rows import Row

__all__ = ["FileFormat", "InputFile", "PostColumns", "Row", "posts_of", "read_posts"]
