"""Splits the words of some segments into sentences."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import regex

from telescope.scoring.preparing import Segment

_EMOJI = r"[\p{Extended_Pictographic}\p{Emoji_Modifier}\p{Regional_Indicator}\ufe0f\u200d]"
_BREAK_TAG = r"(?i:<(?:br|/p|/div|/li|/h\d|/blockquote|/pre)/?>)"  # still there under `plain`
_CHUNK = regex.compile(r"\S+")
# Where a sentence can end with no space after it.
_INNER_END = regex.compile(rf"(?:[.!?…]{_EMOJI}++(?=[\p{{L}}¿¡])|{_BREAK_TAG}++(?=.))")
_FINAL_MARK = regex.compile(rf"[.!?…][\"')\]»”’*_]{{0,3}}+{_EMOJI}*+$")
_FINAL_TAG = regex.compile(rf"{_BREAK_TAG}$")
_LETTER_OR_DIGIT = regex.compile(r"[\p{L}\p{N}]")
_LINE_BREAK = regex.compile(r"[\n\r\u2028\u2029]")
_PARAGRAPH_BREAK = regex.compile(
    r"\n[ \t\r]*\n|<(?:br|/p|/div|/li|/h\d|/blockquote|/pre)\b|\[(?:/quote|/code|\*)\]",
    regex.IGNORECASE,
)
# A full stop ends no sentence after an initial, a title, or another abbreviation that leads on.
_ABBREVIATION = regex.compile(
    r"[(\"']?(?:(?:\p{L}\.){2,4}|(?-i:\p{Lu})\.|(?:mr|mrs|ms|dr|dra|prof|profa|sr|sra|srta|st|sta"
    r"|sto|av|avda|vs|ee|p|pp|pág|pàg|páx|núm|art|ej|ex|cf|aprox|approx|adib)\.)",
    regex.IGNORECASE,
)
# Before a small letter these go on: "etc. and", "well... no", the Basque ordinal in "XX. mendea".
_MAY_GO_ON = regex.compile(r"etc\.|\d{1,4}\.|[IVXL]{1,6}\.|.*(?:\.\.|…|[\"')\]»”’])")


class Word(NamedTuple):
    text: str
    segment: int
    start: int  # in that segment's text
    end: int
    span: tuple[int, int]  # in the original text


def sentences_of(segments: Sequence[Segment], original: str) -> list[list[Word]]:
    """Every word is in one sentence. `original` has the line breaks that cleaning took out."""
    words = [word for at, each in enumerate(segments) for word in _words(each, at, original)]
    sentences = [words[:1]] if words else []
    has_ended = has_letters = False
    for last, word in pairwise(words):
        has_letters = has_letters or any(map(str.isalpha, last.text))
        # An emoji after the full stop stays with the sentence that it follows.
        has_ended = _ends_sentence(last.text, word.text) or (has_ended and _is_symbol(last.text))
        gap = original[last.span[1] : word.span[0]]
        is_break = (has_ended and not _is_symbol(word.text)) or _starts_line(gap, word.text)
        if is_break and has_letters and last.span[1] <= word.span[0]:
            sentences.append([])
            has_ended = has_letters = False
        sentences[-1].append(word)
    return sentences


def joined_down_to(most: int, sentences: Sequence[list[Word]]) -> list[list[Word]]:
    """If there are over `most`, neighbours are joined into that many runs."""
    cuts = sorted({run * len(sentences) // most for run in range(most + 1)})
    return [[word for own in sentences[start:end] for word in own] for start, end in pairwise(cuts)]


def _words(segment: Segment, at: int, original: str) -> Iterator[Word]:
    for chunk in _CHUNK.finditer(segment.text):
        first, last = segment.original_span(*chunk.span())
        if first >= segment.span[1]:  # a lone segment's text may go on past the token limit
            return
        if original[first:last] != chunk[0]:  # cleaning changed it, so its pieces have no spans
            yield Word(chunk[0], at, chunk.start(), chunk.end(), (first, last))
            continue
        cuts = [0, *(end.end() for end in _INNER_END.finditer(chunk[0])), len(chunk[0])]
        for start, end in pairwise(cuts):
            place = chunk.start() + start, chunk.start() + end
            yield Word(chunk[0][start:end], at, *place, (first + start, first + end))


def _ends_sentence(word: str, following: str) -> bool:
    if _FINAL_TAG.search(word):
        return True
    if not _FINAL_MARK.search(word) or _ABBREVIATION.fullmatch(word):
        return False
    return not (following[0].islower() and _MAY_GO_ON.fullmatch(word))


def _is_symbol(word: str) -> bool:
    return not _LETTER_OR_DIGIT.search(word)


def _starts_line(gap: str, word: str) -> bool:
    """A line that starts with a small letter is one sentence, wrapped."""
    return bool(_PARAGRAPH_BREAK.search(gap) or (_LINE_BREAK.search(gap) and not word[0].islower()))
