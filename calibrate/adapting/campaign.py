"""Fits the probe of a campaign, and the cut below which it flags."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import StratifiedGroupKFold

from calibrate.training.background import Background
from calibrate.training.probes import Array, logits
from telescope.errors import UserError
from telescope.models.batch_model import Floats
from telescope.profiles.thresholds import conformal_threshold

ADDED_FPR = 0.005  # the most that the probe adds, on human posts like those given
# Of the background. It is so far below that because a kind of text that it lacks can lie well away.
_BACKGROUND_FPR = 1e-6
_FOLDS = 4
_SHRINKAGE = 1.0  # added to the variance of every state, so that none is trusted by chance


def fit_campaign(
    states: Floats,
    is_human: NDArray[np.bool_],
    groups: Sequence[str],
    background: Background,
    sample: Floats | None,
) -> Array:
    """A probe whose logit is below zero where it flags, in deviations of human posts.

    `sample` are the states of a random sample of the stream's human posts.
    """
    direction = _direction(states, is_human, background)
    probe = np.append(direction / background.spread, 0.0)
    if sample is None:
        distances = _held_out_logits(states, is_human, groups, background)[is_human]
        humans = distances + _midpoint(states, is_human, probe)
    else:
        humans = logits(probe, sample)
    cut = conformal_threshold(sorted(humans), ADDED_FPR)
    cut = float(humans.min()) if cut is None else cut
    probe[-1] = -min(cut, background.quantile(direction, _BACKGROUND_FPR))
    scaled: Array = probe / humans.std()
    return scaled


def _direction(states: Floats, is_human: NDArray[np.bool_], background: Background) -> Floats:
    """Fisher's discriminant, which discounts each way in which human text already varies.

    Subjects, sources and languages are such ways, so what is left is mostly the writer.
    """
    flat = states.reshape(len(states), -1) / background.spread
    means = np.array([flat[~is_human].mean(axis=0), flat[is_human].mean(axis=0)])
    kinds = background.centres - background.centres.mean(axis=0)
    own = flat - means[is_human.astype(int)]
    factors = np.vstack([background.factors, kinds / len(kinds) ** 0.5, own / len(own) ** 0.5])
    # The covariance is a diagonal plus a low rank, so Woodbury's identity inverts it.
    weighted = factors / (background.residual + _SHRINKAGE)
    gap = (means[1] - means[0]) / (background.residual + _SHRINKAGE)
    inner = np.eye(len(factors), dtype=np.float32) + weighted @ factors.T
    direction: Floats = gap - weighted.T @ np.linalg.solve(inner, factors @ gap)
    # Half of it stays the profile's own probe, which knows far more kinds of human text.
    return background.standardised(direction) + background.standardised(background.general)


def _midpoint(states: Floats, is_human: NDArray[np.bool_], probe: Array) -> float:
    """Halfway between the two labels. Probes of different folds agree there, and not at zero."""
    found = logits(probe, states)
    return float(found[is_human].mean() + found[~is_human].mean()) / 2


def _held_out_logits(
    states: Floats, is_human: NDArray[np.bool_], groups: Sequence[str], background: Background
) -> Array:
    """Each post's distance from the midpoint, by a probe that never saw its group."""
    found = np.zeros(len(states))
    for seen, held in StratifiedGroupKFold(_FOLDS).split(states, is_human, groups):
        if len(set(is_human[seen])) < 2:
            raise UserError("A few authors wrote nearly all of one label. Add posts by others.")
        probe = np.append(
            _direction(states[seen], is_human[seen], background) / background.spread, 0
        )
        found[held] = logits(probe, states[held]) - _midpoint(states[seen], is_human[seen], probe)
    return found
