"""Groups texts of similar length, so that little of a batch is padding."""

from collections.abc import Sequence
from dataclasses import dataclass

DEFAULT_BATCH_SIZE = 32
DEFAULT_BATCH_TOKENS = 1024


@dataclass(frozen=True)
class BatchLimits:
    """The most texts in a batch, and the most tokens, padding included."""

    texts: int = DEFAULT_BATCH_SIZE
    tokens: int = DEFAULT_BATCH_TOKENS


def plan_batches(lengths: Sequence[int], limits: BatchLimits) -> list[list[int]]:
    """Indices into `lengths`, longest first. A text over the token limit goes alone."""
    batches: list[list[int]] = []
    room = 0
    for index in sorted(range(len(lengths)), key=lambda index: -lengths[index]):
        if room <= 0:
            batches.append([])
            room = min(limits.texts, limits.tokens // max(1, lengths[index]))
        batches[-1].append(index)
        room -= 1
    return batches
