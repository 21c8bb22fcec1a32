"""Gives back the characters that a reader sees, however they were coded or decorated."""

import html
import re
import unicodedata
from collections.abc import Iterator
from functools import cache
from html.entities import html5
from itertools import islice

import ftfy
import regex

from telescope.text.tracing import Edit, TracedText
from telescope.verdict import Evasion

# Each program on a post's way may have escaped the ampersand again.
_AMPERSAND = r"&(?:amp;|#38;|#x26;)"
_ENTITY = re.compile(
    _AMPERSAND + r"{0,8}(?:#[0-9]{1,32};?|#[xX][0-9a-fA-F]{1,32};?|[a-zA-Z][a-zA-Z0-9]{1,31};)"
)
_OUTER_LAYERS = re.compile(rf"{_AMPERSAND}+(?=.)")
_ENCODED_LETTERS_AS_PROOF = 3

# ftfy needs some context, and gives up on a piece in which only some words are broken.
_PIECE = re.compile(r".{1,300}(?: |\Z)|.{300}", re.DOTALL)
_MOST_REPAIRS = 80  # ftfy is slow, and the models read less than this
# UTF-8 takes two bytes or more, of which a no-break space may have become a space.
_MAYBE_MOJIBAKE = re.compile(r"[^\x00-\x7f]{2}|[ÃÂ] |[\x80-\x9f]")

# Unicode calls these letters or symbols, and fonts draw them as a gap.
_BLANKS = re.compile("[\u115f\u1160\u3164\uffa0\U0001d159]+")
_NO_BREAK_GAP = re.compile(r"\S[\xa0\u1680\u202f]+(?=\S)")
_NO_BREAK_GAPS_AS_PROOF = 5

_ACCENT = "\u0300-\u036f\u0488\u0489\u1ab0-\u1aff\u1dc0-\u1dff\u20d0-\u20e2\ufe20-\ufe2f"
# A pile of accents, or a line through, under or over a character.
_DECORATION = regex.compile(
    rf"[{_ACCENT}]{{3,}}|[\u0305\u0332-\u0338\u033f\u035c-\u0362\u0488\u0489\u20d0-\u20e2]+"
)
_LETTER_NAME = re.compile(
    r"(?:(?:NEGATIVE )?(?:CIRCLED|SQUARED|PARENTHESIZED) LATIN|SCRIPT|DOUBLE-STRUCK|BLACK-LETTER"
    r"|LATIN LETTER|MODIFIER LETTER) (SMALL |CAPITAL )+(?:LETTER )?([A-Z])"
)
_STYLED_AS_PROOF = 10


def decode(text: TracedText, evasion: set[Evasion]) -> TracedText:
    if has_encoded_letters(text.text):
        evasion.add("encoded_letters")
    text = unescaped(text)
    if text.text.isascii():
        return text
    text = text.edited(_mojibake_repairs(text.text))
    text = text.sub(_BLANKS, "\N{EM SPACE}")
    no_break_gaps = len(_NO_BREAK_GAP.findall(text.text))
    if no_break_gaps >= max(_NO_BREAK_GAPS_AS_PROOF, text.text.count(" ") / 2):
        evasion.add("unusual_spacing")
    return _unstyled(text, evasion)


def unescaped(text: TracedText) -> TracedText:
    return text.sub(_ENTITY, lambda entity: _character_of(entity[0]))


def _character_of(entity: str) -> str:
    entity = _OUTER_LAYERS.sub("&", entity)
    # `html.unescape` would also find the `&not` in `&notes;`.
    return html.unescape(entity) if entity[1] == "#" else html5.get(entity[1:], entity)


def has_encoded_letters(text: str) -> bool:
    """Software escapes punctuation and accents. Only a disguise escapes a to z."""
    characters = map(_character_of, _ENTITY.findall(text))
    return (
        sum(each.isascii() and each.isalpha() for each in characters) >= _ENCODED_LETTERS_AS_PROOF
    )


def _mojibake_repairs(text: str) -> Iterator[Edit]:
    suspect = (piece for piece in _PIECE.finditer(text) if _MAYBE_MOJIBAKE.search(piece[0]))
    for piece in islice(suspect, _MOST_REPAIRS):
        fixed = ftfy.fix_encoding(piece[0])
        words, fixed_words = piece[0].split(" "), fixed.split(" ")
        if fixed == piece[0] or len(words) != len(fixed_words):
            yield Edit(*piece.span(), fixed)
            continue
        start = piece.start()
        for word, fixed_word in zip(words, fixed_words, strict=True):
            yield Edit(start, start + len(word), fixed_word)
            start += len(word) + 1


def _unstyled(text: TracedText, evasion: set[Evasion]) -> TracedText:
    """A few such characters are mathematics, phonetics or a smiley, and stay."""
    styled, letters = _styled_letters()
    for pattern in (_DECORATION, styled):
        if len(pattern.findall(text.text)) >= _STYLED_AS_PROOF:
            evasion.add("look_alike_letters")
            text = text.sub(pattern, lambda found: letters.get(found[0], ""))
    return text


@cache
def _styled_letters() -> tuple[re.Pattern[str], dict[str, str]]:
    """Circled, squared and raised letters, and small capitals, each with its plain letter."""
    letters = {}
    for code in (*range(0x250, 0x2500), *range(0xA730, 0xA7B0), *range(0x1F110, 0x1F18A)):
        if name := _LETTER_NAME.fullmatch(unicodedata.name(chr(code), "")):
            letters[chr(code)] = name[2].lower() if "SMALL" in name[0] else name[2]
    return re.compile(f"[{''.join(letters)}]"), letters
