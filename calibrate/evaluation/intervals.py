"""95% intervals: from a bootstrap over groups, from a count, and from other intervals."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from scipy.stats import beta

from calibrate.data.scores import Integers, Mask, Numbers

RESAMPLES = 1000
TAIL = 0.025
# More groups are pooled at random into this many. The pools are as independent as the groups, so
# the interval is the same, and a resample's cost stops growing.
MOST_GROUPS = 2000
_RESAMPLES_AT_ONCE = 100

# Each row of counts says how many texts are in every cell, and gives one value of each figure.
Statistic = Callable[[Numbers], dict[str, Numbers]]


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float


Estimates = dict[str, Estimate | None]  # None: the figure is not defined for these texts


def estimates_json(figures: Estimates) -> dict[str, Any]:
    return {
        name: figure and {end: round(number, 6) for end, number in vars(figure).items()}
        for name, figure in figures.items()
    }


def bootstrap(
    statistic: Statistic, cell: Integers, cells: int, group: Integers, seed: int
) -> Estimates:
    """Each text is in one of `cells`. The texts of a group are drawn together."""
    generator = np.random.default_rng(seed)
    groups, place = np.unique(group, return_inverse=True)
    size = min(len(groups), MOST_GROUPS)
    if size < len(groups):
        place = generator.permutation(len(groups))[place] % size
    counts = csr_array((np.ones(len(cell)), (cell, place)), shape=(cells, size))

    def resampled() -> Numbers:
        draws = generator.integers(size, size=(_RESAMPLES_AT_ONCE, size))
        times = np.array([np.bincount(drawn, minlength=size) for drawn in draws], np.float64)
        return np.ascontiguousarray((counts @ times.T).T)

    with np.errstate(invalid="ignore", divide="ignore"):
        values = statistic(counts.sum(axis=1)[None])
        trials = [statistic(resampled()) for _ in range(RESAMPLES // _RESAMPLES_AT_ONCE)]
    figures: Estimates = dict.fromkeys(values)
    for name, (value,) in values.items():
        if not np.isnan(value):
            spread = np.concatenate([trial[name] for trial in trials])
            low, high = np.nanquantile(spread, [TAIL, 1 - TAIL])
            figures[name] = Estimate(float(value), float(min(low, value)), float(max(high, value)))
    return figures


def binomial(share: float, trials: float) -> Estimate:
    """With Clopper and Pearson's exact interval."""
    hits, misses = share * trials, (1 - share) * trials
    low = beta.ppf(TAIL, hits, misses + 1) if hits else 0.0
    high = beta.ppf(1 - TAIL, hits + 1, misses) if misses else 1.0
    return Estimate(share, float(low), float(high))


def no_narrower_than_binomial(share: Estimate | None, trials: float) -> Estimate | None:
    """Resamples of a few hits seldom hold many more, though the next texts well may."""
    if share is None:
        return None
    exact = binomial(share.value, trials)
    return Estimate(share.value, min(share.low, exact.low), max(share.high, exact.high))


def effective_trials(hits: Mask, group: Integers) -> float:
    """So many independent texts would vary as these do (Korn and Graubard): fewer, or as many."""
    if hits.all() or not hits.any():
        return len(hits)
    share, place = hits.mean(), np.unique(group, return_inverse=True)[1]
    squares = (np.bincount(place, hits - share) ** 2).sum()
    if_independent = len(hits) * share * (1 - share)
    return float(len(hits) * if_independent / max(squares, if_independent))


def derived(formula: Callable[..., Any], *inputs: Estimate | None) -> Estimate | None:
    """Its ends pair the worst, and the best, of the inputs' ends, so it errs on the wide side."""
    known = [each for each in inputs if each]
    if len(known) < len(inputs):
        return None
    points = [[each.value for each in known], *product(*((e.low, e.high) for e in known))]
    with np.errstate(invalid="ignore", divide="ignore"):
        values = formula(*np.array(points).T)
    if np.isnan(values[0]):
        return None
    return Estimate(float(values[0]), float(np.nanmin(values)), float(np.nanmax(values)))
