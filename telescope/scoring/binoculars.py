"""The Binoculars ratio, and the token statistics that it is made of."""

from typing import NamedTuple

import numpy as np

from telescope.models.batch_model import Floats

BINOCULARS = "binoculars"  # its name among the numbers of a part


class TokenStatistics(NamedTuple):
    """One value per position, in nats. O is the observer and P the performer.

    The last position has no next token, so its two surprises mean nothing.
    """

    performer_surprise: Floats  # -log P(next token)
    observer_surprise: Floats  # -log O(next token)
    cross_entropy: Floats  # -sum of O(v) log P(v)
    performer_entropy: Floats
    observer_entropy: Floats


def binoculars(statistics: TokenStatistics) -> float:
    """Low is machine-like. As in the official code, only the numerator skips the last position."""
    perplexity = statistics.performer_surprise[:-1].mean(dtype=np.float64)
    cross_perplexity = statistics.cross_entropy.mean(dtype=np.float64)
    with np.errstate(all="ignore"):
        return float(perplexity / cross_perplexity)
