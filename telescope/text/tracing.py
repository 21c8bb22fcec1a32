"""Edits a text, and remembers which characters of the original each part came from."""

from bisect import bisect_right
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

Span = tuple[int, int]
Origin = Callable[[int, int], Span]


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
            Edit(*match.span(), replacement if isinstance(replacement, str) else replacement(match))
            for match in pattern.finditer(self.text)
        )

    def ends_only(self, head: int, tail: int) -> "TracedText":
        """Without its middle, if it is longer than `head` and `tail` characters together."""
        if len(self.text) <= head + tail:
            return self
        return self.edited([Edit(head, len(self.text) - tail, "\n\n")])
