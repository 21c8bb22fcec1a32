"""Fits linear probes on an encoder's pooled states, which are [texts, rows, width]."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import solve

from telescope.models.batch_model import Floats
from telescope.models.encoder import LAST_MEAN

Array = NDArray[np.float64]

_PENALTY = 1.0  # for each text: strong, since a probe that fits its sources closely travels badly
_SHIFT_WEIGHT = 6.0  # of all the shifts, against all the texts


def fit_probe(
    states: Floats, is_human: Sequence[bool], weights: Sequence[float], shifts: Floats
) -> Array:
    """A ridge classifier on the last layer's mean. The other rows get no weight.

    `shifts` are what noise added to some texts' states. The probe learns to ignore them.
    """
    signs = np.where(is_human, 1.0, -1.0)
    scale = np.float32(np.sqrt(_SHIFT_WEIGHT * np.sum(weights) / len(shifts)))
    fitted = ridge(states[:, LAST_MEAN], signs, weights, _PENALTY, scale * shifts[:, LAST_MEAN])
    slopes = np.zeros(states.shape[1:])
    slopes[LAST_MEAN] = fitted[:-1]
    return np.append(slopes, fitted[-1])


def logits(probe: Array, states: Floats) -> Array:
    found: Array = states.reshape(len(states), -1) @ probe[:-1].astype(np.float32) + probe[-1]
    return found


def ridge(
    features: Floats,
    targets: Array,
    weights: Sequence[float],
    penalty: float,
    ignored: Floats | None = None,
) -> Array:
    """The slopes, then the bias. Each row of `ignored` is a change that should move nothing."""
    own = np.array(weights, dtype=np.float32)
    centre, mean = own @ features / own.sum(), np.average(targets, weights=own)
    spread = features.std(axis=0) + 1e-6
    rows = (features - centre) / spread * np.sqrt(own)[:, None]
    products = rows.T @ rows + penalty * own.sum() * np.eye(len(spread), dtype=np.float32)
    if ignored is not None:
        changes = ignored / spread
        products += changes.T @ changes
    wanted = rows.T @ ((targets - mean) * np.sqrt(own)).astype(np.float32)
    slopes = solve(products, wanted, assume_a="pos").astype(np.float64) / spread
    return np.append(slopes, mean - slopes @ centre)
