"""Scored, labelled texts as columns: what thresholds are fitted on and judged by."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from calibrate.data.examples import UNKNOWN, Example
from telescope.scoring.measurement import Measurement
from telescope.text.sameness import text_key

Mask = NDArray[np.bool_]
Integers = NDArray[np.int64]
Numbers = NDArray[np.float64]


@dataclass(frozen=True)
class Scores:
    """An undecided text has infinity, so it is never flagged and ranks as the most human.

    A text that was decided on another scale, as by the cascade, has NaN, and cannot be ranked.
    """

    score: Numbers
    is_machine: Mask
    language: NDArray[np.str_]
    tokens: Integers
    group: Integers  # rows of one group are not independent of each other

    @classmethod
    def of(cls, examples: Sequence[Example], measurements: Sequence[Measurement]) -> Self:
        return cls(
            score=ranked([measurement.score for measurement in measurements]),
            is_machine=np.array([example.label == "machine" for example in examples], bool),
            language=np.array([measurement.language or UNKNOWN for measurement in measurements]),
            tokens=np.array([measurement.tokens for measurement in measurements], np.int64),
            group=numbered([example.group or text_key(example.text) for example in examples]),
        )

    def __len__(self) -> int:
        return len(self.score)

    def __getitem__(self, rows: Mask | Integers) -> Self:
        return type(self)(**{name: column[rows] for name, column in vars(self).items()})

    def decided(self) -> Self:
        return self[np.isfinite(self.score)]

    def by_language(self) -> Iterator[tuple[str, Self]]:
        for language in np.unique(self.language):
            yield str(language), self[self.language == language]

    def folds(self, count: int, seed: int) -> Integers:
        """Each row's fold. A group is never in two."""
        groups, place = np.unique(self.group, return_inverse=True)
        return np.random.default_rng(seed).permutation(len(groups))[place] % count


def ranked(scores: Sequence[float | None]) -> Numbers:
    return np.array([np.inf if score is None else score for score in scores], np.float64)


def numbered(names: Iterable[Any]) -> Integers:
    numbers: dict[Any, int] = {}
    return np.array([numbers.setdefault(name, len(numbers)) for name in names], np.int64)
