"""Fits linear probes on an encoder's pooled states, which are [texts, rows, width]."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import Ridge

from telescope.models.batch_model import Floats

Array = NDArray[np.float64]

_PENALTY = 0.3  # for each text: strong, since a probe that fits its sources closely travels badly


def fit_probe(states: Floats, is_human: Sequence[bool], weights: Sequence[float]) -> Array:
    """The mean of one ridge classifier for each row of the states, so that no layer takes over."""
    signs = np.where(is_human, 1.0, -1.0)
    fitted = [_ridge(rows, signs, weights, _PENALTY) for rows in states.transpose(1, 0, 2)]
    slopes = np.concatenate([each[:-1] for each in fitted])
    mean: Array = np.append(slopes, sum(each[-1] for each in fitted)) / len(fitted)
    return mean


def fit_early_probe(states: Floats, layers: int, scores: Array) -> Array:
    """Estimates `scores` from the lowest layers' means. It is for a part of that many layers."""
    lowest = states[:, :layers].reshape(len(states), -1)
    early = _ridge(lowest, scores, np.ones(len(scores)), penalty=0.003)
    return np.concatenate([early[:-1], np.zeros(states.shape[2]), early[-1:]])


def logits(probe: Array, states: Floats) -> Array:
    found: Array = states.reshape(len(states), -1) @ probe[:-1].astype(np.float32) + probe[-1]
    return found


def _ridge(
    features: Floats, targets: Array, weights: Sequence[float] | Array, penalty: float
) -> Array:
    """The slopes, then the bias."""
    centre, spread = features.mean(axis=0), features.std(axis=0) + 1e-6
    model = Ridge(alpha=penalty * float(np.sum(weights)), solver="cholesky", copy_X=False)
    model.fit((features - centre) / spread, targets, weights)
    slopes = model.coef_.astype(np.float64) / spread
    return np.append(slopes, model.intercept_ - slopes @ centre)
