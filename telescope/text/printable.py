"""Users' text, made safe to show on a terminal."""

import sys

import regex

_UNPRINTABLE = regex.compile(r"[\p{Cc}\p{Cs}\p{Bidi_Control}\p{Zl}\p{Zp}]+")


def printable(text: str) -> str:
    """On one line, with no escape sequence that a terminal would act on."""
    return str(_UNPRINTABLE.sub(" ", text))


def note(message: str) -> None:
    """Tell the user something, on standard error."""
    print(printable(message), file=sys.stderr, flush=True)
