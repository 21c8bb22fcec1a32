"""Allows for this: people's text looks more generated when its source was never trained on."""

from collections.abc import Sequence

import numpy as np
from scipy.stats import norm

from calibrate.fitting.bands import stored
from telescope.profiles.thresholds import Band, Tail, ThresholdTable

_RATES = (0.02, 0.05, 0.1)  # a thousand texts say too little of a lower one


def shift(known: Sequence[float], unknown: Sequence[float]) -> float:
    """How much more often the unknown sources' scores are low, as a shift of a normal curve."""
    found = [np.mean(np.array(unknown) < cut) for cut in np.quantile(known, _RATES)]
    return max(0.0, float(np.mean(norm.ppf(found) - norm.ppf(_RATES))))


def shifted(table: ThresholdTable, by: float) -> ThresholdTable:
    """Its human scores move too, so that p-values and other rates allow for it as well."""

    def moved(band: Band) -> Band:
        count = len(band.human_scores)
        shares = np.arange(1, count + 1) / (count + 1)
        scores = np.interp(norm.cdf(norm.ppf(shares) - by), shares, band.human_scores)
        return Band(**band.model_dump() | {"human_scores": stored(scores)})

    languages = {name: list(map(moved, bands)) for name, bands in table.languages.items()}
    table = table.model_copy(update={"languages": languages})
    return table.model_copy(update={"tail": Tail.of(languages.values())}).at_fpr(table.fpr)
