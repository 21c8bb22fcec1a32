"""Parts what the reader of a post sees into the author's own words, and quotations and code."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum

from telescope.post import Markup, replace_surrogates
from telescope.text.bbcode_text import bbcode_pieces
from telescope.text.cleaning import LINK_OR_HANDLE
from telescope.text.decoding import has_encoded_letters, unescaped
from telescope.text.guessing import guessed_markup
from telescope.text.html_text import PARAGRAPH_BREAK, Piece, html_pieces
from telescope.text.markdown_text import as_commonmark, render
from telescope.text.platform_tokens import without_platform_tokens
from telescope.text.replies import Quotation, mail_trailers, quoted_lines
from telescope.text.separators import is_prose
from telescope.text.tracing import Edit, TracedText

_PHRASE = re.compile(r"\S++(?: \S++)*+")
_ESCAPING_BACKSLASHES = re.compile(r"(?<!\\)\\++(?=[!-/:-@\[-`{-~])")
_MOST_LOST_PHRASES = 100
_LOOSE_SPACE = re.compile(r"[ \t\r\n]{2,}|\A[ \t\r\n]|[ \t\r\n]\Z")
_INLINE_PIECES_AS_DISGUISE = 5
_WORD = re.compile(r"[^\W\d_]+")
_PLAIN_WORD = re.compile(r"(?<!\S)[¿¡(]?([^\W\d_]++)[.,;:!?)]*+(?!\S)")
_RUN_WITH_NO_TAG = re.compile(
    r"""(?<![^\s<>=\[("])[\w¿¡][^\s<>=\[\]{}"]{0,60}+(?: [^\s<>=\[\]{}"]++){4,}+"""
)
_WORDS_IN_A_TEXT = 12  # more than a mail's header has
_NEARLY_ALL = 0.9999


class _Whose(IntEnum):
    AUTHORS = 0
    QUOTED = 1
    NOBODYS = 2  # the signs and headers that introduce a quotation


@dataclass(frozen=True)
class ShownText:
    """`quoted` is the share of the visible characters that are in `left_out`.

    It is 1 exactly when something is left out, and the author has no word of their own.
    """

    own: TracedText
    left_out: TracedText
    whole: TracedText
    quoted: float = 0.0
    truncated: bool = False
    has_encoded_letters: bool = False  # which were decoded here, so that cleaning cannot tell


def shown_text(text: str, markup: Markup) -> ShownText:
    if markup == "plain":
        return ShownText(TracedText(text), TracedText(""), TracedText(text))
    source = TracedText(text).within_reach()
    truncated = len(source.text) != len(text)
    source = TracedText(replace_surrogates(source.text), source.origin)
    shown, whose = _parsed(*guessed_markup(source) if markup == "auto" else (markup, source))
    _mark(whose, (line for line in quoted_lines(shown.text) if not whose[line.frame[0]]))
    _mark(whose, mail_trailers(shown.text, bytes(whose)))

    def words_of(*owners: _Whose) -> TracedText:
        kept = without_platform_tokens(unescaped(shown.edited(_gaps(shown.text, whose, owners))))
        return kept if kept is source else _tidy(kept)

    whole = own = words_of(_Whose.AUTHORS)
    left_out = TracedText("")
    if _Whose.QUOTED in whose:
        whole, left_out = words_of(_Whose.AUTHORS, _Whose.QUOTED), words_of(_Whose.QUOTED)
    if markup == "auto" and 2 * len(whole.text) < len(source.text):
        left_out = max(left_out, _swallowed(source, whole), key=lambda each: len(each.text))
    quoted = _share_left_out(own.text, left_out.text)
    return ShownText(own, left_out, whole, quoted, truncated, has_encoded_letters(source.text))


def _parsed(markup: Markup, source: TracedText) -> tuple[TracedText, bytearray]:
    """What a reader sees, and whose each of its characters is."""
    if markup == "plain":
        return source, bytearray(len(source.text))
    if markup == "markdown":
        source = as_commonmark(source)
        pieces = list(html_pieces(render(source.text)))
    else:
        pieces = list((html_pieces if markup == "html" else bbcode_pieces)(source.text))
    whose = bytearray()
    for piece, is_quoted in zip(pieces, _which_are_quoted(pieces), strict=True):
        whose += bytes([_Whose.QUOTED if is_quoted else _Whose.AUTHORS]) * len(piece.text)
    return _traced_to(source, pieces), whose


def _mark(whose: bytearray, quotations: Iterable[Quotation]) -> None:
    found = list(quotations)
    quoted_up_to = 0  # many may run to the end of the post
    for start, end in sorted(each.words for each in found):
        start, quoted_up_to = max(start, quoted_up_to), max(end, quoted_up_to)
        whose[start:end] = whose[start:end].replace(bytes([_Whose.AUTHORS]), bytes([_Whose.QUOTED]))
    for start, end in (each.frame for each in found):
        whose[start:end] = bytes([_Whose.NOBODYS]) * (end - start)


def _gaps(text: str, whose: bytearray, owners: Sequence[_Whose]) -> Iterator[Edit]:
    for run in re.finditer(b"[^%b]+" % bytes(owners), whose):
        yield Edit(*run.span(), PARAGRAPH_BREAK if "\n" in text[slice(*run.span())] else " ")


def _swallowed(source: TracedText, shown: TracedText) -> TracedText:
    """Sentences in a comment, an attribute or a hidden element.

    The markup was only a guess. Where the platform shows such a post as typed, they are on view.
    """
    seen = set(_WORD.findall(shown.text))
    edits, read = [], 0
    for run in _RUN_WITH_NO_TAG.finditer(source.text):
        words = _PLAIN_WORD.findall(run[0])
        if 2 * sum(word in seen for word in words) < len(words):
            edits.append(Edit(read, run.start(), "\n"))
            read = run.start() + len(run[0].rstrip(" -"))
    unseen = _tidy(source.edited([*edits, Edit(read, len(source.text), "")]))
    is_text = len(_PLAIN_WORD.findall(unseen.text)) >= _WORDS_IN_A_TEXT and is_prose(unseen.text)
    return unseen if is_text else TracedText("")


def _share_left_out(own: str, left_out: str) -> float:
    if not left_out:
        return 0.0
    if not _WORD.search(LINK_OR_HANDLE.sub("", own)):
        return 1.0
    own_size, left_out_size = (len("".join(each.split())) for each in (own, left_out))
    return min(round(left_out_size / (own_size + left_out_size), 4), _NEARLY_ALL)


def _which_are_quoted(pieces: Sequence[Piece]) -> list[bool]:
    """Code marks on every other word of a sentence do not take those words from their author."""
    inline = [piece.text for piece in pieces if piece.kind == "inline_quoted"]
    words = [each for each in inline if each.rstrip(".,;:!?").isalpha()]
    disguise = len(words) >= _INLINE_PIECES_AS_DISGUISE and is_prose(" ".join(words))
    return [piece.kind == "quoted" if disguise else piece.kind != "own" for piece in pieces]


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
