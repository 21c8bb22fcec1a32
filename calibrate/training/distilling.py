"""Fits the cascade's first tier to the whole detector's score. It needs no labels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.model_selection import GroupKFold

from calibrate.training.combiner import NGRAMS, Combination
from calibrate.training.probes import Array, ridge
from telescope.models.batch_model import Floats

EARLY = "early"

_FOLDS = 4
_PENALTY = 0.1
_LOST_SHARE = 0.005  # of the flags
_TESTS_SLACK = 1.5  # so that the pair still reads what the encoder has doubts about


@dataclass(frozen=True)
class Distilled:
    probe: Array  # for a part that reads the lowest layers
    arrays: dict[str, Array]  # for the combiner


def distil(
    states: Floats, ngram_logits: Array | None, sources: Sequence[str], whole: Combination
) -> Distilled:
    """`states` are the means of the lowest layers. The slack is set on sources left out."""
    flat = states.reshape(len(states), -1)
    by_source = len(set(sources)) >= _FOLDS
    groups = sources if by_source else np.arange(len(flat))
    unseen = np.zeros(len(flat))
    for seen, held in GroupKFold(_FOLDS).split(flat, groups=groups):
        fitted = _fit(flat[seen], whole.scores[seen])
        unseen[held] = flat[held] @ fitted[:-1] + fitted[-1]

    inputs = {EARLY: unseen} | ({} if ngram_logits is None else {NGRAMS: ngram_logits})
    design = np.column_stack([*inputs.values(), np.ones(len(flat))])
    weights = np.linalg.lstsq(design, whole.scores)[0]
    arrays = {
        f"tier/{EARLY}/{part}": np.array([weight, weights[-1] if part == EARLY else 0.0])
        for part, weight in zip(inputs, weights, strict=False)
    }
    above = design @ weights - whole.threshold
    flagged = above[whole.scores <= max(whole.threshold, whole.scores.min())]
    arrays[f"slack/{EARLY}"] = np.array([max(_TESTS_SLACK, np.quantile(flagged, 1 - _LOST_SHARE))])
    arrays["slack/tests"] = np.array([_TESTS_SLACK])

    fitted = _fit(flat, whole.scores)
    # A probe also gets the last layer's deviation, which the deeper states do not hold.
    return Distilled(np.concatenate([fitted[:-1], np.zeros(states.shape[2]), fitted[-1:]]), arrays)


def _fit(features: Floats, scores: Array) -> Array:
    return ridge(features, scores, [1.0] * len(scores), _PENALTY)
