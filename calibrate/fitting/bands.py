"""Length bands: each runs from its start, in tokens, up to the next one's."""

from collections.abc import Sequence

import numpy as np

from calibrate.data.scores import Integers, Numbers

_STORED_DECIMALS = 5


def band_of(tokens: Integers, starts: Sequence[int]) -> Integers:
    """`starts` ascend from 0."""
    return np.searchsorted(starts, tokens, side="right") - 1


def band_names(starts: Sequence[int]) -> list[str]:
    ends = [f"-{start - 1}" for start in starts[1:]] + ["+"]
    return [f"{start}{end}" for start, end in zip(starts, ends, strict=True)]


def joined(starts: Sequence[int], samples: Sequence[Integers], fewest: int) -> list[int]:
    """The starts that are left once each band holds `fewest` of every sample's token counts."""
    counts = np.array([np.bincount(band_of(s, starts), minlength=len(starts)) for s in samples])
    kept, first = [], 0
    for last in range(len(starts)):
        if counts[:, first : last + 1].sum(axis=1).min() >= fewest:
            kept.append(starts[first])
            first = last + 1
    return kept or [0]


def stored(scores: Numbers) -> list[float]:
    """Sorted and short. Rounded down, so that rounding never flags one more text."""
    scale = 10**_STORED_DECIMALS
    return [float(score) for score in np.floor(np.sort(scores) * scale) / scale]
