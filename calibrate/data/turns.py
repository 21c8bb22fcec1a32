"""Orders rows so that any first few hold as many kinds as they can."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import TypeVar

T = TypeVar("T")


def in_turn(
    rows: Iterable[T], kind: Callable[[T], Hashable], taken: Mapping[Hashable, int] | None = None
) -> list[T]:
    """Each kind in turn, for as long as it lasts. A kind sits out the turns that it has `taken`."""
    turns: Counter[Hashable] = Counter(taken)

    def turn(row: T) -> int:
        turns[own := kind(row)] += 1
        return turns[own]

    return sorted(rows, key=turn)
