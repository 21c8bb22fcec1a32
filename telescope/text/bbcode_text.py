"""The text that a forum shows of some BBCode."""

import re
from collections.abc import Iterator

from telescope.text.html_text import PARAGRAPH_BREAK, Piece

# The `bbcode` library takes the apostrophe of [quote=O'Neill] for the start of a string, and
# does not know phpBB's [quote:1a2b3c]. Either would make a quotation the author's own words.
_TAG = re.compile(
    r"""\[(/?)([a-z][a-z0-9]{0,15}+|\*)(?:[=: ](?:"[^"\n]{0,200}+"|[^\[\]\n"]++|"){0,12}+)?\]""",
    re.IGNORECASE,
)
_NEVER_CLOSED = {"*", "hr", "br"}
_CODE = {"code", "php", "html", "pre"}
_INLINE_CODE = {"icode", "tt", "c"}
_MEDIA = {"img", "attach", "attachment", "youtube", "video", "media", "audio", "embed"}
_BLOCKS = {"quote", "list", "ul", "ol", "li", "table", "tr", "td", "th", "center", "left", "right"}
_BLOCKS |= {"p", "h1", "h2", "h3", "heading", "indent", "details"} | _CODE | _NEVER_CLOSED


def bbcode_tags(text: str) -> list[re.Match[str]]:
    """Group 1 is the slash, and group 2 the name. What nothing closes, like [sic], is text."""
    tags = list(_TAG.finditer(text))
    names = {tag[2].lower() for tag in tags if tag[1]} | _NEVER_CLOSED
    return [tag for tag in tags if tag[2].lower() in names]


def bbcode_pieces(text: str) -> Iterator[Piece]:
    depth = read = 0
    literal = ""  # the open tag inside which no other tag counts

    def piece(shown: str) -> Piece:
        if depth or literal in _CODE:
            return Piece(shown, "quoted")
        return Piece(shown, "inline_quoted" if literal in _INLINE_CODE else "own")

    for tag in bbcode_tags(text):
        closes, name = bool(tag[1]), tag[2].lower()
        if literal and not (closes and name == literal):
            continue
        content = text[read : tag.start()]
        if literal not in _MEDIA or len(content.split()) > 1:  # an address is not shown
            yield piece(content)
        read = tag.end()
        if name == "quote":
            depth = max(0, depth - 1) if closes else depth + 1
        elif name in _CODE or name in _INLINE_CODE or name in _MEDIA:
            literal = "" if closes else name
        if name in _BLOCKS:
            yield piece(PARAGRAPH_BREAK)
    yield piece(text[read:])
