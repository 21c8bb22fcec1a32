"""Edits a text, and remembers which characters of the original each part came from."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

Span = tuple[int, int]
Origin = Callable[[int, int], Span]

_HEAD_CHARACTERS = 100_000
_TAIL_CHARACTERS = 20_000
_LONGEST_WORD = 100


class Edit(NamedTuple):
    start: int
    end: int
    replacement: str


def same_span(start: int, end: int) -> Span:
    return start, end


@dataclass(frozen=True)
class TracedText:
    """`origin(start, end)` is the range of the original that `text[start:end]` came from."""

    text: str
    origin: Origin = same_span

    def edited(self, edits: Iterable[Edit]) -> "TracedText":
        """The edits are in order, and do not overlap. With no change, the result is `self`."""
        pieces: list[str] = []
        ends: list[int] = []
        made: list[Edit] = []
        read = written = 0
        for edit in edits:
            if self.text[edit.start : edit.end] != edit.replacement:
                pieces += self.text[read : edit.start], edit.replacement
                written += edit.start - read + len(edit.replacement)
                read = edit.end
                ends.append(written)
                made.append(edit)
        if not made:
            return self

        def source_of(at: int) -> Span:
            passed = bisect_right(ends, at)
            if passed < len(made) and at >= ends[passed] - len(made[passed].replacement):
                return made[passed].start, made[passed].end
            at += made[passed - 1].end - ends[passed - 1] if passed else 0
            return at, at + 1

        def origin(start: int, end: int) -> Span:
            return self.origin(source_of(start)[0], source_of(end - 1)[1])

        return TracedText("".join(pieces) + self.text[read:], origin)

    def sub(self, pattern: Any, replacement: str | Callable[[Any], str]) -> "TracedText":
        """Like `pattern.sub`, of `re` or `regex`, but a string is taken as it stands."""
        return self.edited(
            Edit(
                match.start(),
                match.end(),
                replacement if isinstance(replacement, str) else replacement(match),
            )
            for match in pattern.finditer(self.text)
        )

    def thinned(self, pattern: re.Pattern[str], most: int) -> "TracedText":
        """With a space for each match in the middle, so that no more than `most` are left."""
        middle = list(pattern.finditer(self.text))[most // 2 : -most // 2]
        return self.edited(Edit(match.start(), match.end(), " ") for match in middle)

    def within_reach(self, head: int = 0) -> "TracedText":
        """Only the two ends of a huge text, so that no poster can make later steps slow."""
        head, tail = max(head, _HEAD_CHARACTERS), len(self.text) - _TAIL_CHARACTERS
        if tail <= head + 1:
            return self
        head = max(self.text.rfind(" ", head - _LONGEST_WORD, head), 0) or head
        tail = max(self.text.find(" ", tail, tail + _LONGEST_WORD), 0) or tail
        return self.edited([Edit(head, tail, "\n")])
