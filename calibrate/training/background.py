"""What an encoder's states are like on human text of many kinds, as statistics and no text.

A profile carries it, so that `adapt` can keep its false positives low with no corpus at hand.
"""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq
from scipy.special import ndtr
from sklearn.utils.extmath import randomized_svd

from calibrate.training.probes import Array
from telescope.models.batch_model import Floats

_FACTORS, _SKETCH_ROWS = 128, 256
_PREFIX = "background/"


@dataclass(frozen=True)
class Background:
    """One normal distribution for each kind of text. All share one covariance.

    In units of `spread`, it is near `factors.T @ factors`, plus `residual` on its diagonal.
    That form can be inverted, but a probe fitted against it finds what it underrates. So variance
    is read from `sketch`, whose rows are random mixtures of all the texts.
    """

    spread: Floats
    centres: Floats
    factors: Floats
    residual: Floats
    sketch: Floats
    general: Floats  # the direction of the profile's own probe

    @classmethod
    def fit(cls, states: Floats, kinds: Sequence[Hashable], probe: Array) -> Self:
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
        mixtures = np.random.default_rng(0).standard_normal((_SKETCH_ROWS, len(flat)), np.float32)
        sketch = mixtures @ within / np.sqrt(mixtures.size, dtype=np.float32)
        return cls(
            spread, centres, factors, residual, sketch, (probe[:-1] * spread).astype(np.float32)
        )

    @classmethod
    def among(cls, stored: Mapping[str, Floats]) -> Self | None:
        own = {
            name.removeprefix(_PREFIX): array.astype(np.float32)
            for name, array in stored.items()
            if name.startswith(_PREFIX)
        }
        return cls(**own) if own else None

    def arrays(self) -> dict[str, NDArray[Any]]:
        """The large ones take half the space, and need no more digits."""
        large = "centres", "factors", "sketch"
        halved = {name: getattr(self, name).astype(np.float16) for name in large}
        return {_PREFIX + name: array for name, array in (vars(self) | halved).items()}

    def standardised(self, direction: Floats) -> Floats:
        """Scaled so that human text has a deviation of 1 along it."""
        return direction / max(float(np.linalg.norm(self.sketch @ direction)), 1e-12)

    def quantile(self, direction: Floats, share: float) -> float:
        """That share of human texts falls below this value along `direction`."""
        means = self.centres @ direction
        deviation = float(np.linalg.norm(self.sketch @ direction))

        def excess(value: float) -> float:
            return float(ndtr((value - means) / deviation).mean()) - share

        return float(brentq(excess, means.min() - 10 * deviation, means.max() + 10 * deviation))
