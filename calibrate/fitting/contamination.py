"""Finds the people's scores in a sample of a stream, some of whose posts may be generated.

A conformal threshold is the sample's own tail, which a few generated posts take over. So the sample
is fitted as a mixture. On a scale that makes the profile's calibration texts normal, the stream's
people are nearly normal too, with a centre and a spread of their own, and generated posts lie
further out. As many texts as the mixture expects to be generated at each score are then set aside.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.special import ndtr, ndtri, softmax

from calibrate.data.scores import Integers, Mask, Numbers, Scores
from calibrate.fitting.bands import band_of
from telescope.profiles.thresholds import Band, ThresholdTable

# The bins of the fit, in deviations from the sample's median.
_EDGES = np.array([-np.inf, -1.3, -0.6, 0, 0.5, 1, *np.arange(1.3, 4.4, 0.3), 5, np.inf])
# The mixtures that are weighed, on the same scale.
_CENTRES = np.linspace(-0.4, 0.1, 11)
_SPREADS = np.geomspace(0.7, 1.15, 11)
_BENDS = np.linspace(-0.11, 0.1, 8)  # above 0, people's tail is longer than a normal one
_GENERATED_CENTRES = np.array([1.5, 2, 2.5, 3.2, 4, 5.5])
_GENERATED_SPREADS = np.array([0.9, 1.7])
_SHARES = np.array([0, 0.002, 0.005, 0.01, 0.02, 0.03, 0.05, 0.08, 0.13, 0.2, 0.3])
# What is expected before the sample is seen.
_SHARE_PRIOR = np.array([1, 0.5, 1, 1, 1, 1, 1.5, 1, 0.5, 0.2, 0.1])
_BEND_PRIOR = -0.02, 0.03  # mean and deviation
_GENERATED_PRIOR = 2.6, 0.6  # of their centre, on the scale of the calibration texts
# No mixture is exactly right, so a larger sample counts as one of this size.
_MOST_TEXTS = 1500
_KNOTS = np.arange(-2.5, 3.6, 0.5)
_FEWEST_PAST_KNOT = 3


@dataclass(frozen=True)
class Contamination:
    """The share of a sample that looks generated."""

    share: float
    low: float  # the ends of a 90% interval
    high: float
    order: Integers  # the sample's rows, the most suspect first


def contamination(scores: Scores, known: Mask, table: ThresholdTable) -> tuple[Contamination, Mask]:
    """Of the scored texts of one language. `scores.is_machine` holds for the `known` ones.

    The mask has the texts to set aside. Their scores are like generated ones, whoever wrote them.
    """
    suspicion = _suspicion(scores, table)
    order = np.argsort(-suspicion, kind="stable")
    quartile, centre, upper_quartile = np.quantile(suspicion, [0.25, 0.5, 0.75])
    spread = (upper_quartile - quartile) / (2 * ndtri(0.75))
    if not spread > 0:
        share = float(scores.is_machine.mean())
        return Contamination(share, share, 1.0, order), scores.is_machine
    bins = np.searchsorted(_EDGES, (suspicion - centre) / spread) - 1
    # Decisions teach the fit only up to the first text that has none. Past it they were chosen
    # for other reasons than their score, as by their author.
    read = order[: np.argmin(np.append(known[order], False))]
    prior = _log_prior(centre + spread * _GENERATED_CENTRES if table.tail else _GENERATED_CENTRES)
    weights = _posterior(prior, bins, bins[read], scores.is_machine[read])
    chance = np.tensordot(weights, _mixtures().chance_generated, weights.ndim)[bins]
    chance[known & ~scores.is_machine], chance[read] = 0, scores.is_machine[read]
    of_shares = weights.reshape(-1, len(_SHARES)).sum(axis=0)
    ends = [0, *(_SHARES[1:] + _SHARES[:-1]) / 2, _SHARES[-1]]  # of what each share stands for
    low, high = np.interp([0.05, 0.95], np.cumsum([0, *of_shares]), ends).tolist()
    share = max(float(of_shares @ _SHARES), float(scores.is_machine.mean()))
    is_generated = _set_aside(order, chance, known, scores.is_machine)
    return Contamination(share, min(low, share), max(high, share), order), is_generated


def _set_aside(order: Integers, chance: Numbers, known: Mask, is_machine: Mask) -> Mask:
    """Down to any score, as many texts as are expected to be generated, the known ones included."""
    is_generated, owed = is_machine.copy(), 0.0
    for row in order.tolist():
        owed += chance[row]
        is_generated[row] |= not known[row] and owed > 0.5
        owed -= is_generated[row]
    return is_generated


def _suspicion(scores: Scores, table: ThresholdTable) -> Numbers:
    """Higher for generated text, and standard normal for the table's own human texts."""
    evidence = _evidence(scores, table.languages.get(str(scores.language[0]), []))
    if (tail := table.tail) is None:
        return evidence
    knots = _KNOTS[ndtr(-np.abs(_KNOTS)) * tail.texts >= _FEWEST_PAST_KNOT]
    at_knots = np.interp(ndtr(-knots) * (tail.texts + 1), tail.ranks, tail.evidence)
    if len(knots) < 3 or at_knots[-1] <= at_knots[-3]:
        return evidence
    slope = (knots[-1] - knots[-3]) / (at_knots[-1] - at_knots[-3])
    beyond = evidence - np.clip(evidence, at_knots[0], at_knots[-1])
    return np.asarray(np.interp(evidence, at_knots, knots) + slope * beyond)


def _evidence(scores: Scores, bands: Sequence[Band]) -> Numbers:
    """By the table's bands or, where it has no human scores, by the sample itself."""
    moments = np.array([band.mean_and_deviation for band in bands]).reshape(-1, 2)
    if len(bands) and moments[:, 1].all():
        starts = [0, *(band.min_tokens for band in bands[1:])]
        mean, deviation = moments[band_of(scores.tokens, starts)].T
    else:
        mean, deviation = scores.score.mean(), scores.score.std() or 1.0
    return np.asarray((mean - scores.score) / deviation)


@dataclass(frozen=True)
class _Mixtures:
    """By people's centre, spread and bend, generated centre and spread, share, and then bin."""

    log_probability: Numbers
    chance_generated: Numbers


@cache
def _mixtures() -> _Mixtures:
    axes = _CENTRES, _SPREADS, _BENDS, _GENERATED_CENTRES, _GENERATED_SPREADS, _SHARES, _EDGES
    centre, spread, bend, generated_centre, generated_spread, share, edge = np.ix_(*axes)
    deviations = (edge - centre) / spread
    human = np.diff(ndtr(deviations * np.exp(-bend * np.clip(deviations, 0, 4))))
    generated = share * np.diff(ndtr((edge - generated_centre) / generated_spread))
    either = (1 - share) * human + generated + 1e-12
    return _Mixtures(np.log(either), generated / either)


def _log_prior(generated_centres: Numbers) -> Numbers:
    bend, centre, _, share = np.ix_(_BENDS, generated_centres, _GENERATED_SPREADS, _SHARE_PRIOR)
    # Student's t, so that a sample can still show its generated posts to lie elsewhere.
    of_centre = -2 * np.log1p(((centre - _GENERATED_PRIOR[0]) / _GENERATED_PRIOR[1]) ** 2 / 3)
    of_bend = -(((bend - _BEND_PRIOR[0]) / _BEND_PRIOR[1]) ** 2) / 2
    return np.asarray(of_centre + of_bend + np.log(share))


def _posterior(log_prior: Numbers, bins: Integers, read: Integers, is_machine: Mask) -> Numbers:
    """`read` are the bins of the decided texts that `is_machine` speaks of."""
    mixtures = _mixtures()
    likelihood = mixtures.log_probability @ np.bincount(bins, minlength=len(_EDGES) - 1)
    for each in np.unique(read):
        chance = mixtures.chance_generated[..., each].clip(1e-3, 1 - 1e-3)  # moderators err too
        machine, human = ((read == each) & label for label in (is_machine, ~is_machine))
        likelihood += machine.sum() * np.log(chance) + human.sum() * np.log1p(-chance)
    return np.asarray(softmax(log_prior + likelihood * min(1, _MOST_TEXTS / len(bins))))
