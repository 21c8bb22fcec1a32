"""Turns a post's text into what the models read, and remembers where each word came from."""

import re
import sys
import unicodedata
from bisect import bisect_right
from dataclasses import dataclass, field, replace
from typing import Literal

import regex

from telescope.post import replace_surrogates
from telescope.text.accents import normalized
from telescope.text.capitals import in_sentence_case
from telescope.text.decoding import decode
from telescope.text.lookalikes import restore_lookalikes
from telescope.text.padding import SHORT_RUN, remove_padding
from telescope.text.separators import restore_words
from telescope.text.tracing import Origin, TracedText, same_span
from telescope.verdict import Evasion

Cleaning = Literal["none", "standard", "standard-2", "standard-3"]
SEE_THROUGH: tuple[Cleaning, ...] = ("standard-2", "standard-3")  # they undo every disguise

# Every repeat that can fail is bounded, so that the time is linear in the text.
LINK_OR_HANDLE = regex.compile(
    r"(?:https?://|\bwww\.)\S+"
    r"|\b[\w.+-]{1,64}+@[\w-]{1,63}+(?:\.[\w-]{1,63}){1,8}"
    r"|\b(?:[\w-]{1,63}+\.){1,4}(?:com|org|net|ly|co|me|io|es|cat|gal|eus|pt|br)/\S*"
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
_INVISIBLE = regex.compile(r"\p{Default_Ignorable_Code_Point}")
# Keyboards and editors leave these behind by themselves.
_ACCIDENTAL = regex.compile(r"^\ufeff|[\p{Cc}\p{Bidi_Control}\ufe0e\ufe0f]")
_STYLED_LETTERS = re.compile(r"[\uff01-\uff5e\U0001D400-\U0001D7FF\u210a-\u2113]+")
_ODD_GAP = regex.compile(r"\w(?: {2,}|[\u2000-\u200a\u205f\u3000\u2800]+)\w")
_ODD_GAPS_AS_PROOF = 3
_MARKDOWN = re.compile(r"\*\*|`|^#{1,6}$")
# Which quotation marks a text has tells its keyboard or its corpus, not its author.
_TYPOGRAPHY = str.maketrans(dict.fromkeys("“”„«»", '"') | dict.fromkeys("‘’´", "'") | {"…": "..."})


@dataclass(frozen=True)
class CleanText:
    text: str
    truncated: bool
    evasion: tuple[Evasion, ...] = ()
    word_starts: tuple[int, ...] = ()  # in `text`; empty when it is the original
    word_origins: tuple[tuple[int, int], ...] = ()
    origin: Origin = field(default=same_span, compare=False)  # undoes the edits of other steps

    def original_span(self, start: int, end: int) -> tuple[int, int]:
        """The characters of the original text that `text[start:end]` came from."""
        if not self.word_starts:
            return self.origin(start, end)
        start += self.text[start] == " "
        first, last = (bisect_right(self.word_starts, at) - 1 for at in (start, end - 1))
        return self.origin(self.word_origins[first][0], self.word_origins[last][1])


def clean(text: str, cleaning: Cleaning, max_characters: int) -> CleanText:
    """Stops after `max_characters` of clean text, so filler cannot push a body out of reach."""
    return clean_traced(TracedText(text), cleaning, max_characters)


def clean_traced(text: TracedText, cleaning: Cleaning, max_characters: int) -> CleanText:
    if cleaning == "none":
        kept = replace_surrogates(text.text[:max_characters])
        return CleanText(kept, len(text.text) > max_characters, origin=text.origin)
    read = text.within_reach(max_characters)
    cleaned = (_see_through if cleaning in SEE_THROUGH else _clean_words)(read, max_characters)
    if cleaning == "standard-3":
        calm = in_sentence_case(TracedText(cleaned.text, cleaned.original_span))
        cleaned = CleanText(calm.text, cleaned.truncated, cleaned.evasion, origin=calm.origin)
    return cleaned if read is text else replace(cleaned, truncated=True)


def without_short_runs(cleaned: CleanText) -> CleanText:
    """Also without the laughter and the few emoji that `standard-2` leaves to their author."""
    text = remove_padding(TracedText(cleaned.text, cleaned.original_span), set(), SHORT_RUN)
    return CleanText(text.text, cleaned.truncated, cleaned.evasion, origin=text.origin)


def _see_through(text: TracedText, max_characters: int) -> CleanText:
    """The cleaning `standard-2`: that of `standard`, with two steps before it and one after."""
    evasion: set[Evasion] = set()
    text = decode(text, evasion)
    if _INVISIBLE.search(text.text):  # they must not hide the next step's signs
        text = text.sub(_WORD, lambda word: _visible(word[0], evasion))
    text = restore_words(text, evasion)
    words = _clean_words(text, sys.maxsize)
    text = remove_padding(TracedText(words.text, words.original_span), evasion)
    return CleanText(
        text.text[:max_characters],
        len(text.text) > max_characters,
        tuple(sorted(evasion.union(words.evasion))),
        origin=text.origin,
    )


def _clean_words(traced: TracedText, max_characters: int) -> CleanText:
    """The cleaning `standard`."""
    text = traced.text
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
        if word := _unlinked(word):  # again: a disguise may have hidden one
            joined += " " if joined and word.strip(",.;:!?") else ""
            starts.append(len(joined))
            kept_origins.append(origin)
            joined += word
    named = tuple(sorted(evasion))
    return CleanText(joined, room < 0, named, tuple(starts), tuple(kept_origins), traced.origin)


def _visible(word: str, evasion: set[Evasion]) -> str:
    if word.isprintable() and (word.isascii() or not _INVISIBLE.search(word)):
        return word
    visible: str = _EMOJI_OR_INVISIBLE.sub(r"\1", word)
    if visible != word and _ACCIDENTAL.sub("", visible) != _ACCIDENTAL.sub("", word):
        evasion.add("invisible_characters")
    return visible


def _unlinked(word: str) -> str:
    if "@" in word or "/" in word or "ww." in word.lower():
        return str(LINK_OR_HANDLE.sub("", word))
    return word


def _clean_word(word: str, max_characters: int, evasion: set[Evasion]) -> str:
    if word.isascii() and word.isalpha():
        return word[:max_characters]
    word = _visible(word, evasion)[:max_characters]
    if not word.isascii():
        word = replace_surrogates(word)
        if styled := _STYLED_LETTERS.findall(word):
            word = _STYLED_LETTERS.sub(lambda run: unicodedata.normalize("NFKC", run[0]), word)
            if any(map(str.isalpha, "".join(styled))):
                evasion.add("look_alike_letters")
        word = normalized("NFC", word).translate(_TYPOGRAPHY)
    return _unlinked(_MARKDOWN.sub("", word))
