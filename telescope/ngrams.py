"""A linear model over hashed character n-grams. It stores weights, and no piece of any text."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from telescope.binoculars import Floats

# Stored weights depend on all three.
BUCKET_BITS = 18
_LONGEST = 5
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def buckets(text: str) -> NDArray[np.int32]:
    """The distinct buckets of the text's n-grams, whatever its letter case."""
    codes = np.frombuffer(f" {text.lower()} ".encode("utf-32-le"), "<u4").astype(np.uint64)
    hashes, found = np.ones_like(codes), []
    for extra in range(min(_LONGEST, len(codes))):
        hashes = (hashes[: len(codes) - extra] ^ codes[extra:]) * _MULTIPLIER
        found.append(hashes >> np.uint64(64 - BUCKET_BITS))
    return np.unique(np.concatenate(found)).astype(np.int32)


def unit_values(present: NDArray[np.int32], rarity: Floats) -> Floats:
    values: Floats = rarity[present] / np.linalg.norm(rarity[present])
    return values


@dataclass(frozen=True)
class Ngrams:
    rarity: Floats  # inverse document frequency, by bucket
    weights: Floats

    def logit(self, text: str) -> float:
        present = buckets(text)
        return float(unit_values(present, self.rarity) @ self.weights[present])
