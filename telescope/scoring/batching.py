"""Groups texts of similar length, so that little of a batch is padding."""

from collections.abc import Sequence

from telescope.settings import BatchLimits

_MAX_PADDING_SHARE = 1 / 8


def plan_batches(lengths: Sequence[int], limits: BatchLimits, pads: bool = True) -> list[list[int]]:
    """Indices into `lengths`, longest first. A text over the token limit goes alone."""
    batches: list[list[int]] = []
    tokens = padding = longest = 0
    for index in sorted(range(len(lengths)), key=lambda index: -lengths[index]):
        tokens += lengths[index]
        padding += longest - lengths[index] if pads else 0
        if (
            not batches
            or len(batches[-1]) >= limits.texts
            or tokens + padding > limits.tokens
            or padding > _MAX_PADDING_SHARE * limits.tokens
        ):
            batches.append([])
            tokens, padding, longest = lengths[index], 0, lengths[index]
        batches[-1].append(index)
    return batches
