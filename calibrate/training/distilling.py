"""Fits a tier of the cascade to the whole detector's `style` test. It needs no labels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.model_selection import GroupKFold

from calibrate.training.combiner import NGRAMS
from calibrate.training.excerpts import Excerpt
from calibrate.training.probes import Array, logits, ridge
from telescope.models.batch_model import Floats

# Of the encoder's 10. Tiers run in the order of their names, and each also reads the n-grams.
TIER_LAYERS = {"early": 0, "middle": 6}
TESTS_SLACK = 0.5  # so that the pair still reads what the encoder has doubts about

_FOLDS = 3
_PENALTY = 0.02
_SLACK_ERRORS = 2.3  # a tier's slack, in its standard errors on sources left out


@dataclass(frozen=True)
class Distilled:
    probe: Array | None  # for a part that reads the lowest layers, if the tier reads any
    arrays: dict[str, Array]  # for the combiner


@dataclass(frozen=True)
class Teacher:
    excerpts: Sequence[Excerpt]
    styles: Array
    ngram_logits: Array | None
    languages: Sequence[str]

    def distil(self, tier: str, states: Floats) -> Distilled:
        """`states` are the means of the lowest layers. The tier's part has the tier's name."""
        flat = states.reshape(len(states), -1)
        extra = [[each.language == name for each in self.excerpts] for name in self.languages]
        extra += [] if self.ngram_logits is None else [self.ngram_logits.tolist()]
        features = np.hstack([flat, np.array(extra, dtype=np.float32).T])
        slopes, of_extra, [bias] = np.split(_fit(features, self.styles), [flat.shape[1], -1])

        slack = max(TESTS_SLACK, _SLACK_ERRORS * self._error(features))
        arrays = {f"slack/{tier}": np.array([slack])}
        part, slope = (tier, 1.0) if slopes.size else (NGRAMS, of_extra[-1])
        for name, own in zip(self.languages, of_extra, strict=False):
            arrays[f"tier/{tier}/{part}.{name}"] = np.array([slope, own + bias])
        if not slopes.size:
            return Distilled(None, arrays)
        if self.ngram_logits is not None:
            arrays[f"tier/{tier}/{NGRAMS}"] = np.array([of_extra[-1], 0.0])
        # A probe also gets the last layer's deviation, which the deeper states do not hold.
        return Distilled(np.append(slopes, np.zeros(states.shape[2] + 1)), arrays)

    def _error(self, features: Floats) -> float:
        sources = [each.source for each in self.excerpts]
        groups = sources if len(set(sources)) >= _FOLDS else np.arange(len(sources))
        errors = np.zeros(len(features))
        for seen, held in GroupKFold(_FOLDS).split(features, groups=groups):
            fitted = _fit(features[seen], self.styles[seen])
            errors[held] = logits(fitted, features[held]) - self.styles[held]
        return float(np.sqrt(np.square(errors).mean()))


def _fit(features: Floats, scores: Array) -> Array:
    return ridge(features, scores, [1.0] * len(scores), _PENALTY)
