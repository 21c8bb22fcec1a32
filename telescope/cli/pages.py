"""What the commands' HTML reports share, so that users' text stays text in each."""

from pathlib import Path

import jinja2
import regex

from telescope.text.printable import printable

_LONGEST_TEXT = 20_000
# A browser drops or rewrites these. Overrides of direction would show a text backwards.
_UNSHOWABLE = regex.compile(r"(?![\t\n\r])[\p{Cc}\p{Cs}\u202d\u202e]")


def templates(folder: Path) -> jinja2.Environment:
    """With the filters `printable`, for a name, and `showable`, for a post."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(folder),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(printable=printable, showable=_showable)
    return environment


def _showable(text: str) -> str:
    cut = f" […{len(text) - _LONGEST_TEXT:,} more characters]" * (len(text) > _LONGEST_TEXT)
    return str(_UNSHOWABLE.sub("\ufffd", text[:_LONGEST_TEXT])) + cut
