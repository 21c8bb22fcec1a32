"""Unicode normalisation in linear time, and a text without its accents."""

import unicodedata
from typing import Literal

import regex

# Python sorts a run of combining marks in quadratic time. No writing needs over 30 (UAX #15).
_EXCESS_MARKS = regex.compile(r"(\p{M}{30})\p{M}+")
_ACCENT = regex.compile(r"[\u0300-\u0303]")


def normalized(form: Literal["NFC", "NFD"], text: str) -> str:
    if text.isascii():
        return text
    return unicodedata.normalize(form, _EXCESS_MARKS.sub(r"\1", text) if len(text) > 30 else text)


def without_accents(text: str) -> str:
    """Those that people leave out: acute, grave, circumflex and tilde."""
    return normalized("NFC", _ACCENT.sub("", normalized("NFD", text)))
