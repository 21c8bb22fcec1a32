"""Undoes letters swapped for their look-alikes, and leaves real Greek and Cyrillic alone."""

from collections.abc import Sequence
from functools import cache

import regex

from telescope.text.accents import normalized

_FOREIGN_LETTER = regex.compile(r"[\p{L}--\p{Latin}]", regex.V1)
_LETTER_RUN = regex.compile(r"[\p{L}\p{M}]+")
_ASCII_LETTER = regex.compile(r"[A-Za-z]")

# Science and Turkish really put these in Latin words, so a word or two of them proves nothing.
_INNOCENT = frozenset("αγσρνı")
_MIXED_WORDS_AS_PROOF = 3


@cache
def _latin_twins() -> dict[int, str]:
    """Unicode's confusables, narrowed to letters that pass for one ASCII letter."""
    from confusable_homoglyphs.confusables import confusables_data

    twins = {}
    for glyph, lookalikes in confusables_data.items():
        if len(glyph) != 1 or glyph.isascii() or not glyph.isalpha():
            continue
        for twin in (lookalike["c"] for lookalike in lookalikes):
            if _ASCII_LETTER.fullmatch(twin):
                # Unicode files every upright stroke under "l", capital I included.
                twins[ord(glyph)] = "I" if twin == "l" and glyph.isupper() else twin
    return twins


def _as_latin(word: str) -> str:
    restored = normalized("NFD", word).translate(_latin_twins())
    return normalized("NFC", restored)


def _is_disguised(words: Sequence[str]) -> bool:
    mixed = [
        run
        for word in words
        if not word.isascii()
        for run in _LETTER_RUN.findall(word)
        if _ASCII_LETTER.search(run)
        and (latin := _as_latin(run)) != run
        and not _FOREIGN_LETTER.search(latin)
    ]
    return len(mixed) >= _MIXED_WORDS_AS_PROOF or any(
        ord(letter) in _latin_twins() and letter not in _INNOCENT for letter in "".join(mixed)
    )


def restore_lookalikes(words: list[str]) -> list[str]:
    """The same words in Latin letters, if some word mixes scripts as only a disguise does."""
    if not _is_disguised(words):
        return words
    latin = [_as_latin(word) for word in words]
    really_foreign = [bool(_FOREIGN_LETTER.search(word)) for word in latin]

    def stays(index: int) -> bool:
        # A Russian "а" is all look-alikes: only its neighbours tell that it is real.
        beside_foreign = any(really_foreign[max(0, index - 1) : index + 2])
        return really_foreign[index] or (beside_foreign and not _ASCII_LETTER.search(words[index]))

    return [words[index] if stays(index) else latin[index] for index in range(len(words))]
