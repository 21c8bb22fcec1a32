"""Fits linear probes on an encoder's pooled states, which are [texts, rows, width]."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import Ridge

from telescope.models.batch_model import Floats

Array = NDArray[np.float64]

_PENALTY = 0.3  # for each text: strong, since a probe that fits its sources closely travels badly


def fit_probe(states: Floats, is_human: Sequence[bool], weights: Sequence[float]) -> Array:
    """The mean of one ridge classifier for each row of the states, so that no layer takes over."""
    signs = np.where(is_human, 1.0, -1.0)
    fitted = [ridge(rows, signs, weights, _PENALTY) for rows in states.transpose(1, 0, 2)]
    slopes = np.concatenate([each[:-1] for each in fitted])
    mean: Array = np.append(slopes, sum(each[-1] for each in fitted)) / len(fitted)
    return mean


def classifier_as_probe(classifier: Mapping[str, Floats], states: Floats) -> Array:
    """The tuned encoder's own classifier, which reads the last layer's mean."""
    slopes = np.zeros(states.shape[1:])
    slopes[-2] = classifier["weight"]
    return np.append(slopes, classifier["bias"])


def logits(probe: Array, states: Floats) -> Array:
    found: Array = states.reshape(len(states), -1) @ probe[:-1].astype(np.float32) + probe[-1]
    return found


def ridge(features: Floats, targets: Array, weights: Sequence[float], penalty: float) -> Array:
    """The slopes, then the bias."""
    centre, spread = features.mean(axis=0), features.std(axis=0) + 1e-6
    model = Ridge(alpha=penalty * float(np.sum(weights)), solver="cholesky", copy_X=False)
    model.fit((features - centre) / spread, targets, weights)
    slopes = model.coef_.astype(np.float64) / spread
    return np.append(slopes, model.intercept_ - slopes @ centre)
