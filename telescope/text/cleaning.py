"""Turns a post's text into what the models read, and remembers where each word came from."""

import unicodedata
from bisect import bisect_right
from dataclasses import dataclass
from typing import Literal

import regex

from telescope.post import replace_surrogates
from telescope.text.lookalikes import restore_lookalikes
from telescope.verdict import Evasion

Cleaning = Literal["none", "standard"]

# Every repeat that can fail is bounded, so that the time is linear in the text.
LINK_OR_HANDLE = regex.compile(
    r"(?:https?://|\bwww\.)\S+"
    r"|\b[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,8}"
    r"|\b(?:[\w-]{1,63}\.){1,4}(?:com|org|net|ly|co|me|io|es|cat|gal|eus|pt|br)/\S*"
    r"|(?<!\w)@\w+(?:[.@-]\w+)*",
    regex.IGNORECASE,
)
_WORD = regex.compile(r"[^\s\N{BRAILLE PATTERN BLANK}]+")
_EMOJI = r"\p{Extended_Pictographic}"
# Joiners, selectors and tags are the glue of an emoji, and invisible filler anywhere else.
_EMOJI_OR_INVISIBLE = regex.compile(
    rf"(\U0001F3F4[\U000E0061-\U000E007A]{{2,6}}\U000E007F"
    rf"|{_EMOJI}[\ufe0f\p{{Emoji_Modifier}}]?(?:\u200d(?={_EMOJI}))?|\ufe0f(?=\u20e3))"
    r"|[\p{Default_Ignorable_Code_Point}\p{Cc}]+"
)
# Keyboards and editors leave these behind by themselves.
_ACCIDENTAL = regex.compile(r"^\ufeff|[\p{Cc}\p{Bidi_Control}\ufe0e\ufe0f]")
_STYLED_LETTERS = regex.compile(r"[\uff01-\uff5e\U0001D400-\U0001D7FF\u210a-\u2113]+")
_ODD_GAP = regex.compile(r"\w(?: {2,}|[\u2000-\u200a\u205f\u3000\u2800]+)\w")
_ODD_GAPS_AS_PROOF = 3
_MARKDOWN = regex.compile(r"\*\*|`|^#{1,6}$")
_CLOSING_MARK = regex.compile(r"[,.;:!?]+(?!\S)")
# Which quotation marks a text has tells its keyboard or its corpus, not its author.
_TYPOGRAPHY = str.maketrans(dict.fromkeys("“”„«»", '"') | dict.fromkeys("‘’´", "'") | {"…": "..."})


@dataclass(frozen=True)
class CleanText:
    text: str
    truncated: bool
    evasion: tuple[Evasion, ...] = ()
    word_starts: tuple[int, ...] = ()  # in `text`; empty when it is the original
    word_origins: tuple[tuple[int, int], ...] = ()

    def original_span(self, start: int, end: int) -> tuple[int, int]:
        """The characters of the original text that `text[start:end]` came from."""
        if not self.word_starts:
            return start, end
        start += self.text[start] == " "
        first, last = (bisect_right(self.word_starts, at) - 1 for at in (start, end - 1))
        return self.word_origins[first][0], self.word_origins[last][1]


def clean(text: str, cleaning: Cleaning, max_characters: int) -> CleanText:
    """Stops after `max_characters` of clean text, so filler cannot push a body out of reach."""
    if cleaning == "none":
        return CleanText(replace_surrogates(text[:max_characters]), len(text) > max_characters)

    words: list[str] = []
    origins: list[tuple[int, int]] = []
    evasion: set[Evasion] = set()
    room = max_characters
    for match in _WORD.finditer(text):
        if word := _clean_word(match[0], room + 1, evasion):
            words.append(word)
            origins.append(match.span())
            room -= len(word) + 1
        if room < 0:
            break

    restored = restore_lookalikes(words)
    if restored != words:
        evasion.add("look_alike_letters")
    if origins and len(_ODD_GAP.findall(text, 0, origins[-1][1])) >= _ODD_GAPS_AS_PROOF:
        evasion.add("unusual_spacing")

    joined, starts, kept_origins = "", [], []
    for word, origin in zip(restored, origins, strict=True):
        if word := LINK_OR_HANDLE.sub("", word):  # again: a disguise may have hidden one
            joined += " " if joined and not _CLOSING_MARK.match(word) else ""
            starts.append(len(joined))
            kept_origins.append(origin)
            joined += word
    return CleanText(joined, room < 0, tuple(sorted(evasion)), tuple(starts), tuple(kept_origins))


def _clean_word(word: str, max_characters: int, evasion: set[Evasion]) -> str:
    if word.isascii() and word.isalpha():
        return word[:max_characters]
    visible = _EMOJI_OR_INVISIBLE.sub(r"\1", word)
    if visible != word and _ACCIDENTAL.sub("", visible) != _ACCIDENTAL.sub("", word):
        evasion.add("invisible_characters")
    visible = replace_surrogates(visible[:max_characters])
    unstyled = _STYLED_LETTERS.sub(lambda run: unicodedata.normalize("NFKC", run[0]), visible)
    if any(letter.isalpha() for run in _STYLED_LETTERS.findall(visible) for letter in run):
        evasion.add("look_alike_letters")
    composed = unicodedata.normalize("NFC", unstyled).translate(_TYPOGRAPHY)
    return str(LINK_OR_HANDLE.sub("", _MARKDOWN.sub("", composed)))
