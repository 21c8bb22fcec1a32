"""Renders Markdown as platforms write it, in a time that no post can make long."""

import re
from collections.abc import Iterator
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.token import Token

from telescope.text.bbcode_text import bbcode_tags
from telescope.text.tracing import Edit, TracedText

# Reddit's dumps escape the sign of a quotation. Its spoilers begin with the same sign.
_ESCAPED_QUOTE_SIGNS = re.compile(r"^(?: {0,3}(?:&gt;|>))++", re.MULTILINE)
_SPOILER = re.compile(r"(?:>|&gt;)!((?:[^!\n>&]|!(?!<|&lt;)|&(?!gt;))*+)!(?:<|&lt;)")
_TABLE_RULE = re.compile(r"^(?=[^|\n]*+\|)(?=[^-\n]*+-)[-|: ]++$", re.MULTILINE)
_PIPE = re.compile(r"\|")
_CARRIAGE_RETURN = re.compile(r"\r\n?")
# Discourse takes some BBCode too.
_BBCODE_AS_HTML = {"quote": "\n\n<{}blockquote>\n\n", "code": "\n\n<{}pre>\n\n"}
_BBCODE_AS_HTML |= dict.fromkeys(["b", "i", "u", "s", "url", "spoiler", "details"], "")

# The parser takes tens of microseconds for each line, each level of nesting and each sign.
_MOST_LINES = 1000
_LINE_BREAK = re.compile(r"\n\n?")
_WIDEST_NESTING = 16
_NESTING = re.compile(r"^(?:[ \t>]|[-+*][ \t]|\d{1,9}[.)][ \t])++", re.MULTILINE)
_MOST_SIGNS = 3000
_SIGN = re.compile(r"[\n!#$%&*+\-:<=>@\[\\\]^_`{}~]")


def as_commonmark(source: TracedText) -> TracedText:
    source = source.sub(_CARRIAGE_RETURN, "\n").sub(_SPOILER, lambda spoiler: spoiler[1])
    source = source.sub(_ESCAPED_QUOTE_SIGNS, lambda signs: signs[0].replace("&gt;", ">"))
    if (without_rules := source.sub(_TABLE_RULE, "")) is not source:
        source = without_rules.sub(_PIPE, " ")
    source = source.edited(_bbcode_as_html(source.text))
    return source.thinned(_LINE_BREAK, _MOST_LINES).sub(_NESTING, _shallow)


def render(commonmark: str) -> str:
    """As HTML. Once the budget of signs is spent, emphasis and links stay as they were typed."""
    blocks, inline = _parsers()
    references: dict[str, object] = {}
    tokens = blocks.parse(commonmark, references)
    signs_left = _MOST_SIGNS
    for token in tokens:
        if token.type != "inline":
            continue
        signs = len(_SIGN.findall(token.content))
        if signs <= signs_left:
            signs_left -= signs
            token.children = inline.parseInline(token.content, references)[0].children
            for child in token.children or ():
                child.attrs = {}  # one long address may be referred to a thousand times
        else:
            token.children = [Token("html_inline", "", 0, content=token.content)]
    return str(inline.renderer.render(tokens, inline.options, references))


@cache
def _parsers() -> tuple[MarkdownIt, MarkdownIt]:
    # The block parser drops what lies deeper than its limit, which `_shallow` keeps out of reach.
    blocks = MarkdownIt("commonmark", {"maxNesting": 100}).disable("inline")
    inline = MarkdownIt("commonmark", {"maxNesting": 10, "breaks": True}).enable("strikethrough")
    return blocks, inline


def _bbcode_as_html(text: str) -> Iterator[Edit]:
    for tag in bbcode_tags(text):
        if (html := _BBCODE_AS_HTML.get(tag[2].lower())) is not None:
            yield Edit(*tag.span(), html.format(tag[1]))


def _shallow(nesting: re.Match[str]) -> str:
    if len(nesting[0].expandtabs(4)) <= _WIDEST_NESTING:
        return nesting[0]
    return "> " if ">" in nesting[0] else nesting[0].expandtabs(4)[:_WIDEST_NESTING]
