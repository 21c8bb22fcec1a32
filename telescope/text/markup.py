"""Parts what the reader of a post sees into the author's own words, and quotations and code."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from telescope.post import Markup, replace_surrogates
from telescope.text.bbcode_text import bbcode_pieces
from telescope.text.decoding import has_encoded_letters, unescaped
from telescope.text.html_text import PARAGRAPH_BREAK, Piece, html_pieces
from telescope.text.markdown_text import as_commonmark, render
from telescope.text.separators import is_prose
from telescope.text.tracing import Edit, TracedText

_PHRASE = re.compile(r"\S++(?: \S++)*+")
_ESCAPING_BACKSLASHES = re.compile(r"(?<!\\)\\++(?=[!-/:-@\[-`{-~])")
_MOST_LOST_PHRASES = 100
_LOOSE_SPACE = re.compile(r"[ \t\r\n]{2,}|\A[ \t\r\n]|[ \t\r\n]\Z")
_INLINE_PIECES_AS_DISGUISE = 5


@dataclass(frozen=True)
class ShownText:
    """`quoted` is the share of the visible characters that are in `left_out`."""

    own: TracedText
    left_out: TracedText
    whole: TracedText
    quoted: float = 0.0
    truncated: bool = False
    has_encoded_letters: bool = False  # which the parser decoded, so that cleaning cannot tell


def shown_text(text: str, markup: Markup) -> ShownText:
    if markup == "plain":
        return ShownText(TracedText(text), TracedText(""), TracedText(text))
    source = TracedText(text).within_reach()
    truncated = len(source.text) != len(text)
    source = TracedText(replace_surrogates(source.text), source.origin)
    if markup == "markdown":
        source = as_commonmark(source)
        pieces = list(html_pieces(render(source.text)))
    else:
        pieces = list((html_pieces if markup == "html" else bbcode_pieces)(source.text))

    whole = _traced_to(source, pieces)
    quoted = _which_are_quoted(pieces)
    own = _tidy(whole.edited(_without(pieces, quoted)))
    left_out = _tidy(whole.edited(_without(pieces, [not each for each in quoted])))
    own_size, left_out_size = (len("".join(each.text.split())) for each in (own, left_out))
    share = left_out_size / (own_size + left_out_size) if left_out_size else 0.0
    encoded = has_encoded_letters(source.text)
    return ShownText(own, left_out, _tidy(whole), round(share, 4), truncated, encoded)


def _which_are_quoted(pieces: Sequence[Piece]) -> list[bool]:
    """Code marks on every other word of a sentence do not take those words from their author."""
    inline = [piece.text for piece in pieces if piece.kind == "inline_quoted"]
    words = [each for each in inline if each.rstrip(".,;:!?").isalpha()]
    disguise = len(words) >= _INLINE_PIECES_AS_DISGUISE and is_prose(" ".join(words))
    return [piece.kind == "quoted" if disguise else piece.kind != "own" for piece in pieces]


def _without(pieces: Sequence[Piece], unwanted: Sequence[bool]) -> Iterator[Edit]:
    start = 0
    for goes, run in groupby(zip(unwanted, pieces, strict=True), key=lambda each: each[0]):
        text = "".join(piece.text for _, piece in run)
        if goes and text:
            yield Edit(start, start + len(text), PARAGRAPH_BREAK if "\n" in text else " ")
        start += len(text)


def _tidy(text: TracedText) -> TracedText:
    def tidied(space: re.Match[str]) -> str:
        if space.start() == 0 or space.end() == len(text.text):
            return ""
        return "\n" * min(2, space[0].count("\n")) or " "

    return text.sub(_LOOSE_SPACE, tidied)


def _traced_to(source: TracedText, pieces: Sequence[Piece]) -> TracedText:
    """The parsers tell no positions, so each phrase is looked for after the one before it.

    A phrase that is not found is traced to all that lies between its neighbours.
    """
    source = _as_searched(source)
    shown = "".join(piece.text for piece in pieces)
    edits = []
    read = written = offset = lost = 0
    for piece in pieces:
        for phrase in _PHRASE.finditer(piece.text):
            wanted = _as_searched(TracedText(phrase[0])).text
            start = source.text.find(wanted, read) if lost < _MOST_LOST_PHRASES else -1
            if start < 0:
                lost += 1
                continue
            edits.append(Edit(read, start, shown[written : offset + phrase.start()]))
            read, written = start + len(wanted), offset + phrase.end()
            edits.append(Edit(start, read, phrase[0]))
        offset += len(piece.text)
    return source.edited([*edits, Edit(read, len(source.text), shown[written:])])


def _as_searched(text: TracedText) -> TracedText:
    if "&" in text.text or "\\" in text.text:
        return unescaped(text).sub(_ESCAPING_BACKSLASHES, "")
    return text
