"""Fits the weights of the linear combiner, on texts that no adapter saw."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import StratifiedGroupKFold

from calibrate.training.excerpts import Excerpt, balancing_weights
from telescope.cli.terminal import note
from telescope.scoring.combiners.linear import TAIL_SCALE
from telescope.scoring.parts import LOGIT, Numbers

Array = NDArray[np.float64]

STATISTICS = "statistics"  # the name of the pair among the parts
FOLDS = 3
_INVERSE_PENALTIES = (0.01, 0.03, 0.1, 0.3, 1.0)
_OWN_LANGUAGE_SCALE = 0.5  # a language's own weights are penalised more than the shared ones
# The encoder and the n-grams are surer of known generators than they deserve to be of others, so
# each part's weight is drawn towards the same value.
_PRIOR_WEIGHT, _PRIOR_STRENGTH = 0.6, 0.05
_TAIL_SHARE = 0.1


def fit_linear(
    excerpts: Sequence[Excerpt],
    numbers: Sequence[Mapping[str, Numbers]],
    languages: Sequence[str],
) -> dict[str, Array]:
    """The arrays to store, from each excerpt's numbers by part. All but the pair give a logit."""
    humans = np.array([excerpt.is_human for excerpt in excerpts])
    weights = np.array(balancing_weights(excerpts))
    features = np.array([list(each[STATISTICS].values()) for each in numbers])
    statistics, unseen = _fit_statistics(excerpts, features, languages, humans, weights)
    others = [name for name in numbers[0] if name != STATISTICS]
    parts = {STATISTICS: unseen}
    parts |= {name: np.array([each[name][LOGIT] for each in numbers]) for name in others}
    logits = np.stack(list(parts.values()), axis=1)
    shares, bias = _fuse(logits, humans, weights)
    scores = logits @ shares + bias
    aurocs = (f"{name} {roc_auc_score(humans, part):.3f}" for name, part in parts.items())
    note(
        f"AUROC on the head's {len(excerpts):,} texts: {', '.join(aurocs)};"
        f" fused {roc_auc_score(humans, scores):.3f}."
    )
    arrays = {f"{STATISTICS}.{name}": shares[0] * each for name, each in statistics.items()}
    # The bias goes with a cheap part, so that the cascade's score has it.
    for name, share in zip(others, shares[1:], strict=True):
        arrays[name] = np.array([share, bias if name == others[0] else 0.0])
    return arrays | {TAIL_SCALE: np.array([tail_scale(scores[humans])])}


def tail_scale(human_scores: Array) -> float:
    """The scale at which the lowest of them fall off, exponentially."""
    tail = np.sort(human_scores)[: max(2, round(_TAIL_SHARE * len(human_scores)))]
    return float((tail[-1] - tail[:-1]).mean())


def _fit_statistics(
    excerpts: Sequence[Excerpt],
    features: Array,
    languages: Sequence[str],
    humans: NDArray[np.bool_],
    weights: Array,
) -> tuple[dict[str, Array], Array]:
    """Each language's weights and bias, and each text's logit from the folds that lack it."""
    member = np.array([[each.language == name for name in languages] for each in excerpts])
    centres = np.array([features[own if own.any() else ~own].mean(axis=0) for own in member.T])
    centred = features - member @ centres
    spread = centred.std(axis=0) + 1e-9
    standard = centred / spread
    own = np.hstack([standard, np.ones((len(standard), 1))])[:, None] * member[..., None]
    design = np.hstack([standard, _OWN_LANGUAGE_SCALE * own.reshape(len(own), -1)])

    def fitted(inverse_penalty: float, rows: NDArray[np.intp]) -> LogisticRegression:
        model = LogisticRegression(C=inverse_penalty, max_iter=1000)
        return model.fit(design[rows], humans[rows], weights[rows])

    groups = [excerpt.group for excerpt in excerpts]
    folds = list(StratifiedGroupKFold(FOLDS).split(design, humans, groups))
    unseen = {penalty: np.zeros(len(design)) for penalty in _INVERSE_PENALTIES}
    for penalty, logits in unseen.items():
        for seen, held in folds:
            if len(held) and len(set(humans[seen])) == 2:
                logits[held] = fitted(penalty, seen).decision_function(design[held])
    best = min(
        unseen, key=lambda each: log_loss(humans, expit(unseen[each]), sample_weight=weights)
    )

    model = fitted(best, np.arange(len(design)))
    shared, deviations = np.split(model.coef_[0], [len(spread)])
    deviations = _OWN_LANGUAGE_SCALE * deviations.reshape(len(languages), -1)
    by_language = {}
    for name, centre, deviation in zip(languages, centres, deviations, strict=True):
        slopes = (shared + deviation[:-1]) / spread
        by_language[name] = np.append(slopes, model.intercept_[0] + deviation[-1] - slopes @ centre)
    return by_language, unseen[best]


def _fuse(logits: Array, humans: NDArray[np.bool_], weights: Array) -> tuple[Array, float]:
    """A weight for each part, never negative, and a bias."""
    signs = np.where(humans, 1.0, -1.0)

    def loss(values: Array) -> float:
        margins = signs * (logits @ values[:-1] + values[-1])
        penalty = _PRIOR_STRENGTH * np.square(values[:-1] - _PRIOR_WEIGHT).sum()
        return float(np.average(np.logaddexp(0, -margins), weights=weights) + penalty)

    parts = logits.shape[1]
    found = minimize(
        loss, [_PRIOR_WEIGHT] * parts + [0], bounds=[(0, None)] * parts + [(None, None)]
    )
    return found.x[:-1], float(found.x[-1])
