"""A linear model over hashed n-grams. It stores weights, and no piece of any text.

Version 1 reads runs of characters. Version 2 reads words, which carry over better to new sources.
"""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import regex
from numpy.typing import NDArray

from telescope.errors import UserError
from telescope.models.batch_model import Floats
from telescope.profiles.spec import PartSpec
from telescope.profiles.weights import Weights
from telescope.scoring.combiners.linear import TAIL_SCALE
from telescope.scoring.parts import LOGIT, Numbers, Part
from telescope.scoring.runner import BatchRunner
from telescope.text.accents import without_accents

if TYPE_CHECKING:
    from telescope.models.loaded import LoadedModels

# Stored weights depend on all of these.
WORD_BITS, _CHARACTER_BITS = 19, 18
_MOST_WORDS, _MOST_CHARACTERS = 2, 5
_WORD_OR_MARK = regex.compile(r"\p{L}+|\d+|\S")
_START, _END = 1, 2
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_IDF, _WEIGHTS = "ngrams.rarity", "ngrams.weights"  # their names in stored files


Buckets = NDArray[np.int32]  # the distinct ones of a text's n-grams


def character_buckets(text: str) -> Buckets:
    codes = np.frombuffer(f" {text.lower()} ".encode("utf-32-le"), "<u4")
    return _hashed(codes.astype(np.uint64), _MOST_CHARACTERS, _CHARACTER_BITS)


def word_buckets(text: str) -> Buckets:
    words = _WORD_OR_MARK.findall(without_accents(text.lower()))
    codes = [_START, *(zlib.crc32(word.encode()) for word in words), _END]
    return _hashed(np.array(codes, np.uint64), _MOST_WORDS, WORD_BITS)


def _hashed(codes: NDArray[np.uint64], longest: int, bits: int) -> Buckets:
    hashes, found = np.ones_like(codes), []
    for extra in range(min(longest, len(codes))):
        hashes = (hashes[: len(codes) - extra] ^ codes[extra:]) * _MULTIPLIER
        found.append(hashes >> np.uint64(64 - bits))
    return np.unique(np.concatenate(found)).astype(np.int32)


def unit_values(present: Buckets, idf: Floats) -> Floats:
    values = idf[present].astype(np.float32)
    values /= np.linalg.norm(values)
    return values


@dataclass(frozen=True)
class Ngrams:
    idf: Floats  # inverse document frequency, by bucket
    weights: Floats
    buckets: Callable[[str], Buckets] = word_buckets

    def arrays(self) -> dict[str, Floats]:
        return {_IDF: self.idf, _WEIGHTS: self.weights}

    def logit(self, text: str) -> float:
        present = self.buckets(text)
        return float(unit_values(present, self.idf) @ self.weights[present])


class NgramsPart(Part):
    """Gives no number if its file has no n-grams, as a head of format 1 may not."""

    def __init__(self, spec: PartSpec, models: "LoadedModels") -> None:
        super().__init__(spec, models)
        stored = Weights(spec.weights)
        self._ngrams = None
        if _WEIGHTS in stored:
            buckets, bits = _READINGS[spec.version]
            self._ngrams = Ngrams(stored[_IDF], stored[_WEIGHTS], buckets)
            if {stored[_IDF].shape, stored[_WEIGHTS].shape} != {(2**bits,)}:
                raise UserError(f"{spec.weights} is not for version {spec.version} of the n-grams.")
        elif TAIL_SCALE not in stored:
            raise UserError(f"{spec.weights} holds no n-grams. Train the profile again.")

    def measure(self, texts: Sequence[str], runner: BatchRunner) -> list[Numbers]:
        return [{LOGIT: self._ngrams.logit(text)} if self._ngrams else {} for text in texts]


_READINGS = {1: (character_buckets, _CHARACTER_BITS), 2: (word_buckets, WORD_BITS)}
VERSIONS = dict.fromkeys(_READINGS, NgramsPart)
