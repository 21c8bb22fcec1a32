"""Removes from clean text what a reader skips: walls of symbols, chants and pasted copies."""

import re
from collections.abc import Iterator

import regex

from telescope.text.tracing import Edit, TracedText
from telescope.verdict import Evasion

# A run's size is in characters. An emoji counts as four, and a digit as a half.
LONG_RUN = 48
SHORT_RUN = 6
_SIZE_AS_PROOF = 100
_EMOJI_SIZE = 4
# With less than this left, the run is the post, and stays for the repetition rule to see.
_MIN_LEFT = 40

_LETTERLESS = regex.compile(r"(?:[^\p{L}\p{M}]\p{M}*|ℹ\ufe0f?){6,}+")
# Flags are paired here: \X counts back to the start of their run at each one.
_GRAPHEME = regex.compile(r"\p{Regional_Indicator}{1,2}\p{M}*|\X")
# What a run's two ends owe to the sentences beside it.
_SENTENCE_CLOSE = re.compile(
    r"""(?:[,:]? [$€]?\d[\d.,:/-]{0,10}%?(?=[.!?)]))?[)"']{0,2}(?:\.{3}(?!\.)|[.,;:!?])?[)"']?"""
)
_SENTENCE_OPEN = re.compile(r"""[¿¡("#]{0,2}\Z""")
_EMOJIS = regex.compile(
    r"(?:[\p{Extended_Pictographic}\p{Regional_Indicator}][\ufe0f\u200d\p{Emoji_Modifier}]*+ ?)++"
)

_CHANT = re.compile(r"(?<!\S)((?:\S++ ){1,8}?)\1{4,}+", re.IGNORECASE)
_LAUGHTER = re.compile(r"(?<!\S)(?:[aeiou]?[jhk][jhksaeiou]*+[,.!]*+ )++", re.IGNORECASE)
_LONG_WORD = re.compile(r"\S{20,}")
_STRETCH = re.compile(r"(.{1,12}?)\1{4,}+", re.IGNORECASE)

_STUTTER = re.compile(r"(?<!\S)(\S++)((?: \1(?!\S))++)")
_MIN_STUTTERS = 8
_WORD_START = re.compile(r"\b\w")
_MATCH_LENGTH = 24
_MIN_COPY = 40
_MIN_COPIED_SHARE = 0.3
_LONGEST_SLOGAN = 80
_COPIES_IN_A_CHANT = 3.5
_LOOSE_SPACE = re.compile(r"\A +| +\Z| +(?=[,.;:!?]+(?!\S))|(?<= ) +")


def remove_padding(clean: TracedText, evasion: set[Evasion], least: int = LONG_RUN) -> TracedText:
    """Removes the runs that have at least that size, and then the copies."""
    text = clean
    for runs_of in (_letterless_runs, _scattered_emoji, _chants, _laughter, _stretches):
        runs = [(edit, size) for edit, size in runs_of(text.text) if size >= least]
        shorter = text.edited(_with_detached_stop(text, edit) for edit, _ in runs)
        if runs and len(shorter.text) >= _MIN_LEFT:
            text = shorter.sub(_LOOSE_SPACE, "")
            if sum(size for _, size in runs) >= _SIZE_AS_PROOF:
                evasion.add("padding")
    for repeats_of in (_stutters, _copies):
        shorter = text.edited(repeats_of(text.text))
        left = len(shorter.text)
        chanted = left < _LONGEST_SLOGAN and len(text.text) > _COPIES_IN_A_CHANT * left
        if _MIN_LEFT <= left <= (1 - _MIN_COPIED_SHARE) * len(text.text) and not chanted:
            text = shorter.sub(_LOOSE_SPACE, "")
            evasion.add("repeated_text")
    return text


def _with_detached_stop(text: TracedText, edit: Edit) -> Edit:
    """A stop that stood apart from the last word is the padding's first, and not the sentence's."""
    at = edit.start - 1
    if at < 1 or edit.end < len(text.text) or text.text[at] != ".":
        return edit
    is_detached = text.origin(at - 1, at)[1] < text.origin(at, at + 1)[0]
    return edit._replace(start=at) if is_detached else edit


def _size(run: str) -> float:
    shown = run if run.isascii() else _GRAPHEME.findall(run[:1000])
    return sum(
        0.5 if each.isdigit() else 1 if each.isascii() else _EMOJI_SIZE
        for each in shown[:1000]
        if each != " "
    )


def _letterless_runs(text: str) -> Iterator[tuple[Edit, float]]:
    for run in _LETTERLESS.finditer(text):
        start, end = run.span()
        if start and (close := _SENTENCE_CLOSE.match(text, start, end)):
            start = close.end()
        if end < len(text) and (opening := _SENTENCE_OPEN.search(text, end - 2, end)):
            end = max(start, opening.start())
        yield Edit(start, end, " "), _size(run[0])


def _scattered_emoji(text: str) -> list[tuple[Edit, float]]:
    """All the emoji of a text that has many, and one for every two words, as one run."""
    runs = list(_EMOJIS.finditer(text))
    size = _EMOJI_SIZE * len(_GRAPHEME.findall("".join(run[0] for run in runs).replace(" ", "")))
    words = text.count(" ") - len(runs)
    if size < max(_SIZE_AS_PROOF, _EMOJI_SIZE * words / 2):
        return []
    return [(Edit(run.start(), run.end(), " "), size) for run in runs]


def _chants(text: str) -> Iterator[tuple[Edit, float]]:
    return _long_runs(_CHANT, text)


def _laughter(text: str) -> Iterator[tuple[Edit, float]]:
    return _long_runs(_LAUGHTER, text)


def _long_runs(words: re.Pattern[str], text: str) -> Iterator[tuple[Edit, float]]:
    for run in words.finditer(text + " "):
        yield Edit(run.start(), min(run.end(), len(text)), ""), len(run[0])


def _stretches(text: str) -> Iterator[tuple[Edit, float]]:
    """A few characters over and over, with no space. Inside a word, one round of them stays."""
    for word in _LONG_WORD.finditer(text):
        for run in _STRETCH.finditer(text, *word.span()):
            start, end = run.span()
            inside = text[start - 1 : start].isalpha() and len(run[1]) == 1
            yield Edit(start, end, run[1] if inside else ""), end - start


def _stutters(text: str) -> list[Edit]:
    stutters = list(_STUTTER.finditer(text))
    if len({each[1] for each in stutters}) < _MIN_STUTTERS:
        return []
    return [Edit(*each.span(2), "") for each in stutters]


def _copies(text: str) -> list[Edit]:
    """A text that is pasted whole keeps the phrases that it repeats by itself."""
    copies = list(_repeated_passages(text))
    whole = [copy for copy in copies if copy.end - copy.start >= _MIN_COPIED_SHARE * len(text)]
    return whole or copies


def _repeated_passages(text: str) -> Iterator[Edit]:
    """Each long passage that came earlier too, whatever its letter case."""
    text = text.replace("İ", "I").lower()  # the one letter whose lower case is longer
    first_seen: dict[str, int] = {}
    done = 0
    for word in _WORD_START.finditer(text, 0, max(0, len(text) - _MATCH_LENGTH)):
        start = end = word.start()
        if start < done:
            continue
        distance = start - first_seen.setdefault(text[start : start + _MATCH_LENGTH], start)
        if not distance:
            continue
        while end < len(text) and text[end] == text[end - distance]:
            end += 1
        while start > max(done, distance) and text[start - 1] == text[start - 1 - distance]:
            start -= 1
        if start > distance:  # unless it copies the very opening, a copy starts at a word
            start = word.start()
        done = end
        if end < len(text) and text[end - 1 : end + 1].isalnum():
            end = text.rfind(" ", start, end)
        if end - start >= _MIN_COPY:
            yield Edit(start, end, " ")
