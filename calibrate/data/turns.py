"""Orders rows so that any first few hold as many kinds as they can."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

T = TypeVar("T")


def in_turn(rows: Iterable[T], kind: Callable[[T], Hashable]) -> list[T]:
    """Each kind in turn, for as long as it lasts."""
    turns: Counter[Hashable] = Counter()

    def turn(row: T) -> int:
        turns[own := kind(row)] += 1
        return turns[own]

    return sorted(rows, key=turn)
