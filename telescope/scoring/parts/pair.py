"""The Binoculars ratio, and other statistics of what a pair of causal models expects."""

import math
from collections.abc import Sequence

import numpy as np

from telescope.scoring.binoculars import BINOCULARS, TokenStatistics, binoculars
from telescope.scoring.parts import Numbers, Part
from telescope.scoring.runner import BatchRunner

SCALED_RATIO, ROOT_LENGTH = "scaled_ratio", "root_length"


def pair_numbers(statistics: TokenStatistics) -> Numbers:
    performer, observer = statistics.performer_surprise[:-1], statistics.observer_surprise[:-1]
    preference = performer - observer  # above zero where the observer's kind of text is likelier
    root_length = math.sqrt(len(performer))
    numbers = {
        BINOCULARS: binoculars(statistics),
        "preference": preference.mean(),
        "scaled_preference": preference.mean() * root_length,
        # No single token can outvote the rest.
        "bounded_preference": np.tanh(preference).mean() * root_length,
        "performer_excess": (performer - statistics.performer_entropy[:-1]).mean(),
        "observer_excess": (observer - statistics.observer_entropy[:-1]).mean(),
        "entropy_gap": (statistics.performer_entropy - statistics.observer_entropy).mean(),
        "divergence": (statistics.cross_entropy - statistics.observer_entropy).mean(),
        "surprise": observer.mean(),
        "surprise_deviation": observer.std(),
    }
    return {name: float(value) for name, value in numbers.items()}


class PairPart(Part):
    def measure(self, texts: Sequence[str], runner: BatchRunner) -> list[Numbers | None]:
        assert self.model
        return [
            None if rows is None else self._numbers(TokenStatistics(*rows))
            for rows in runner.run(self.model, texts)
        ]

    def _numbers(self, statistics: TokenStatistics) -> Numbers:
        return pair_numbers(statistics)


class PairWithLength(PairPart):
    """A long text's ratio varies less. With these two numbers, a linear test can allow for that."""

    def _numbers(self, statistics: TokenStatistics) -> Numbers:
        numbers, root_length = pair_numbers(statistics), math.sqrt(len(statistics.cross_entropy))
        return numbers | {SCALED_RATIO: numbers[BINOCULARS] * root_length, ROOT_LENGTH: root_length}


VERSIONS = {1: PairPart, 2: PairWithLength}
