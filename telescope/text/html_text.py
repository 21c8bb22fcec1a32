"""The text that a browser shows of some HTML, in pieces that tell whose words they are."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from telescope.text.tracing import TracedText

Kind = Literal["own", "quoted", "inline_quoted"]


class Piece(NamedTuple):
    """`inline_quoted` is a quotation or code inside a sentence."""

    text: str
    kind: Kind


PARAGRAPH_BREAK = "\n\n"

_BLOCK = re.compile(
    r"address|article|aside|blockquote|caption|center|d[dlt]|details|div|fieldset|figcaption|figure"
    r"|footer|h[1-6r]|header|li|main|nav|[ou]l|p|pre|section|summary|t[dhr]|table|mx-reply"
)
_UNSEEN = re.compile(r"script|style|template|title|noscript|noembed|noframes|iframe|svg")
_UNSEEN_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_QUOTED = re.compile(r"blockquote|pre|mx-reply|q|x-code|x-tt|samp|kbd")
# As Discourse, Mastodon, Gmail and forums mark quotations and previews of other pages.
_QUOTED_CLASSES = frozenset(
    ["quote", "onebox", "quote-inline", "gmail_quote", "bbcode_quote", "quoteheader", "codebox"]
)
# A parser opens these again in each later paragraph, which can make millions of elements of a
# short post. Under another name they are ordinary elements.
_FORMATTING = re.compile(
    r"(</?)(?=(?:a|b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u)[\s/>])", re.IGNORECASE
)
# The parser's time grows with the square of the depth of elements, and of a tag's attributes.
_MOST_TAGS = 4000
_TAG = re.compile(r"</?[a-zA-Z][^<>]*+>?")
_ATTRIBUTE = r"""(?:[\s/]*+[^\s/>][^\s/>=]*+(?:\s*+=\s*+(?:"[^"]*+"|'[^']*+'|[^\s>]*+))?+)"""
_FIRST_ATTRIBUTES = re.compile(rf"(</?[a-zA-Z][^\s/>]*+{_ATTRIBUTE}{{0,50}}+){_ATTRIBUTE}*+")
_AS_SPACES = str.maketrans("\n\t\f", "   ")


def html_pieces(html: str) -> Iterator[Piece]:
    html = _FIRST_ATTRIBUTES.sub(r"\1", TracedText(html).thinned(_TAG, _MOST_TAGS).text)
    # With the body open, no tag can put text in the head or replace the body with frames.
    body = LexborHTMLParser("<body>" + _FORMATTING.sub(r"\1x-", html)).body
    waiting: list[tuple[LexborNode | str, Kind]] = [(body, "own")] if body else []
    while waiting:
        node, kind = waiting.pop()
        if isinstance(node, str):
            yield Piece(node, kind)
        elif node.is_text_node:
            yield Piece((node.text_content or "").translate(_AS_SPACES), kind)
        elif (tag := node.tag or "") == "br":
            yield Piece("\n", kind)
        elif node.is_element_node and not _is_unseen(tag, attributes := node.attributes):
            block = _BLOCK.fullmatch(tag)
            classes = (attributes.get("class") or "").split()
            if kind != "quoted" and (_QUOTED.fullmatch(tag) or _QUOTED_CLASSES & set(classes)):
                kind = "quoted" if block else "inline_quoted"
            edge = [PARAGRAPH_BREAK] if block else []
            inside: list[LexborNode | str] = [*edge, *node.iter(include_text=True), *edge]
            waiting += [(each, kind) for each in reversed(inside)]


def _is_unseen(tag: str, attributes: dict[str, str | None]) -> bool:
    style = attributes.get("style") or ""
    return bool(_UNSEEN.fullmatch(tag) or "hidden" in attributes or _UNSEEN_STYLE.search(style))
