"""Models read words in capitals as other words, and as more tokens, so they would hide a style."""

import regex

from telescope.text.tracing import TracedText

_CAPITAL, _SMALL = regex.compile(r"\p{Lu}"), regex.compile(r"\p{Ll}")
_WORD = regex.compile(r"\S+")
_SENTENCE_START = regex.compile(r"(?:^|[.!?] )[\"'¿¡(]?\p{Ll}")
_MOST_CAPITALS = 0.4  # for each small letter


def in_sentence_case(text: TracedText) -> TracedText:
    """Only a text that is largely in capitals changes."""
    if len(_CAPITAL.findall(text.text)) <= _MOST_CAPITALS * len(_SMALL.findall(text.text)):
        return text
    lowered = text.sub(_WORD, lambda word: word[0].lower())
    return lowered.sub(_SENTENCE_START, lambda start: start[0].upper())


def unshouted(text: str) -> str:
    return in_sentence_case(TracedText(text)).text
