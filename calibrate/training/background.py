"""What an encoder's states are like on human text of many kinds, as statistics and no text.

A profile carries it, so that `adapt` can keep its false positives low with no corpus at hand.
"""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtr
from sklearn.utils.extmath import randomized_svd

from telescope.models.batch_model import Floats

_FACTORS = 160
_PREFIX = "background/"


@dataclass(frozen=True)
class Background:
    """One normal distribution for each kind of text. All share one covariance.

    In units of `spread`, that covariance is `factors.T @ factors`, plus `residual` on its diagonal.
    """

    spread: Floats
    centres: Floats
    factors: Floats
    residual: Floats

    @classmethod
    def fit(cls, states: Floats, kinds: Sequence[Hashable]) -> Self:
        flat = states.reshape(len(states), -1)
        spread = flat.std(axis=0) + 1e-6
        numbers = {kind: at for at, kind in enumerate(dict.fromkeys(kinds))}
        kind_of = np.array([numbers[kind] for kind in kinds])
        within = flat / spread
        centres = np.array([within[kind_of == at].mean(axis=0) for at in numbers.values()])
        within -= centres[kind_of]
        _, strengths, directions = randomized_svd(
            within, min(_FACTORS, *flat.shape), random_state=0
        )
        factors = directions * strengths[:, None] / np.sqrt(len(flat), dtype=np.float32)
        residual = np.maximum(within.var(axis=0) - np.square(factors).sum(axis=0), 1e-3)
        return cls(spread, centres, factors, residual)

    @classmethod
    def among(cls, stored: Mapping[str, Floats]) -> Self | None:
        own = {k.removeprefix(_PREFIX): v for k, v in stored.items() if k.startswith(_PREFIX)}
        return cls(**own) if own else None

    def arrays(self) -> dict[str, Floats]:
        return {_PREFIX + name: array for name, array in vars(self).items()}

    def quantile(self, direction: Floats, share: float) -> float:
        """That share of human texts falls below this value along `direction`."""
        means = self.centres @ direction
        variance = np.square(self.factors @ direction).sum() + self.residual @ np.square(direction)
        deviation = float(np.sqrt(variance))

        def excess(value: float) -> float:
            return float(ndtr((value - means) / deviation).mean()) - share

        return float(brentq(excess, means.min() - 10 * deviation, means.max() + 10 * deviation))
