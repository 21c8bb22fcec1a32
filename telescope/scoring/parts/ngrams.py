"""A linear model over hashed character n-grams. It stores weights, and no piece of any text."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from telescope.errors import UserError
from telescope.models.batch_model import Floats
from telescope.profiles.spec import PartSpec
from telescope.profiles.weights import Weights
from telescope.scoring.combiners.linear import TAIL_SCALE
from telescope.scoring.parts import LOGIT, Numbers, Part
from telescope.scoring.runner import BatchRunner

if TYPE_CHECKING:
    from telescope.models.loaded import LoadedModels

# Stored weights depend on all three.
BUCKET_BITS = 18
_LONGEST = 5
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_IDF, _WEIGHTS = "ngrams.rarity", "ngrams.weights"  # their names in stored files


def buckets(text: str) -> NDArray[np.int32]:
    """The distinct buckets of the text's n-grams, whatever its letter case."""
    codes = np.frombuffer(f" {text.lower()} ".encode("utf-32-le"), "<u4").astype(np.uint64)
    hashes, found = np.ones_like(codes), []
    for extra in range(min(_LONGEST, len(codes))):
        hashes = (hashes[: len(codes) - extra] ^ codes[extra:]) * _MULTIPLIER
        found.append(hashes >> np.uint64(64 - BUCKET_BITS))
    return np.unique(np.concatenate(found)).astype(np.int32)


def unit_values(present: NDArray[np.int32], idf: Floats) -> Floats:
    values: Floats = idf[present] / np.linalg.norm(idf[present])
    return values


@dataclass(frozen=True)
class Ngrams:
    idf: Floats  # inverse document frequency, by bucket
    weights: Floats

    @classmethod
    def among(cls, stored: Weights) -> "Ngrams | None":
        return cls(stored[_IDF], stored[_WEIGHTS]) if _WEIGHTS in stored else None

    def arrays(self) -> dict[str, Floats]:
        return {_IDF: self.idf, _WEIGHTS: self.weights}

    def logit(self, text: str) -> float:
        present = buckets(text)
        return float(unit_values(present, self.idf) @ self.weights[present])


class NgramsPart(Part):
    """Gives no number if its file has no n-grams, as a head of format 1 may not."""

    def __init__(self, spec: PartSpec, models: "LoadedModels") -> None:
        super().__init__(spec, models)
        stored = Weights(spec.weights)
        self._ngrams = Ngrams.among(stored)
        if not self._ngrams and TAIL_SCALE not in stored:
            raise UserError(f"{spec.weights} holds no n-grams. Train the profile again.")

    def measure(self, texts: Sequence[str], runner: BatchRunner) -> list[Numbers]:
        return [{LOGIT: self._ngrams.logit(text)} if self._ngrams else {} for text in texts]


VERSIONS = {1: NgramsPart}
