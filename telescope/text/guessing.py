"""Tells what a post is written in from the post itself, for `MARKUP=auto`.

Each sign is one that people do not type by accident. A post with none is plain text.
"""

import re

from telescope.post import Markup
from telescope.text.bbcode_text import bbcode_tags
from telescope.text.tracing import TracedText

_BLOCK_NAME = r"p|div|blockquote|pre|[ou]l|li|h[1-6]|table|aside|html|body|mx-reply"
_NAME = (
    rf"{_BLOCK_NAME}|[abiqsu]|abbr|article|big|[bh]r|center|cite|code|d[dlt]|del|details|em"
    r"|figcaption|figure|font|footer|head|header|iframe|img|ins|kbd|mark|meta|noscript|samp|script"
    r"|section|small|span|strike|strong|style|su[bp]|summary|svg|t[dhrt]|tbody|template|thead|title"
)
_ANY_NAME = r"[a-z][\w:-]{0,30}+"
_TAG = (
    rf"<(?:/?(?:{_NAME})(?:\s[^<>]*+|/)?|{_ANY_NAME}\s[^<>=]*+=[^<>]*+|/{_ANY_NAME})>"
    r"|<!(?:--|doctype)"
)
# One `<b>` is somebody talking about tags. These come only from software.
_HTML = re.compile(
    rf"</(?:{_NAME})>|<(?:br ?/?|p)>|<(?:img|a)\s[^<>=]*+=|\A\s*+<(?:{_BLOCK_NAME})[\s>]", re.I
)
_STARTS_AS_HTML = re.compile(rf"\s*+<(?:{_BLOCK_NAME}|!doctype)[\s>]", re.IGNORECASE)
_LINES_AS_TAGS = re.compile(rf"</?(?:{_BLOCK_NAME}|br)[\s/>]", re.IGNORECASE)
_BBCODE_NAMES = frozenset(
    ["b", "i", "u", "s", "url", "img", "quote", "code", "icode", "list", "color", "size", "spoiler"]
)
_INDENTED = r"(?: {4}|\t)"
_INDENTED_CODE = rf"(?<=\n)\r?\n(?:{_INDENTED}.*+\n){{0,2}}{_INDENTED}.*(?:[;{{}}]\s*$| = |\w\()"
_MARKDOWN = re.compile(
    r"^ {0,3}(?:```|~~~\w*+\s*?$|#{1,6} \S)"
    r"|(?<![\w`])`[^`\n]++`(?![\w`])"
    r"|\]\((?:https?://|www\.|/|mailto:|upload://)|^\[\w{1,30}+\]: https?://"
    r"|(?<![\w*])\*\*[^\s*][^*\n]*+(?<=\S)\*\*(?![\w*])|(?<![\w~])~~\w[^~\n]*+(?<=\S)~~(?![\w~])"
    r"|(?:>|&gt;)![^!\n]++!(?:<|&lt;)"
    rf"|^\|? ?:?-{{3,}}+:? ?\| ?:?-{{3}}|{_INDENTED_CODE}",
    re.MULTILINE,
)

_ANY_SIGN = re.compile(r"[<`~\]*\n]|# |!&lt;")  # most posts have none, and need no slower search
_LONE_BRACKET = re.compile(rf"(?!{_TAG})<", re.IGNORECASE)
_BRACKET = re.compile("<")
# Arithmetic, and a backtick typed as an apostrophe. `>` lines and the `-- ` above a signature are
# left to `replies`, which reads them as chats and mail programs mean them.
_LITERAL_SIGN = re.compile(r"(?<=[^\W_])[*`](?=[^\W_])|^ {0,3}(?:>|&gt;)(?!!)|^-- ?$", re.MULTILINE)
_INDENT = re.compile(rf"^{_INDENTED}[ \t]*+", re.MULTILINE)
_HAS_INDENTED_CODE = re.compile(_INDENTED_CODE, re.MULTILINE)


def guessed_markup(source: TracedText) -> tuple[Markup, TracedText]:
    """The markup, and the post with each sign that is not meant as markup escaped."""
    text = source.text
    if not _ANY_SIGN.search(text):
        return "plain", source
    is_html = "<" in text and _HTML.search(text)
    if is_html and _STARTS_AS_HTML.match(text):
        return "html", source.sub(_LONE_BRACKET, "&lt;")
    if _MARKDOWN.search(text) or (is_html and "\n" in text and not _LINES_AS_TAGS.search(text)):
        source = source.sub(_LONE_BRACKET if is_html else _BRACKET, "&lt;")
        if not _HAS_INDENTED_CODE.search(text):
            source = source.sub(_INDENT, "")
        return "markdown", source.sub(_LITERAL_SIGN, _as_entity)
    if "[/" in text and any(
        tag[1] and tag[2].lower() in _BBCODE_NAMES for tag in bbcode_tags(text)
    ):
        return "bbcode", source
    return ("html", source.sub(_LONE_BRACKET, "&lt;")) if is_html else ("plain", source)


def _as_entity(sign: re.Match[str]) -> str:
    """Its last character, which is enough to keep the parser from acting on it."""
    text = sign[0].replace("&gt;", ">")
    return f"{text[:-1]}&#{ord(text[-1])};"
