"""Every figure, each with a 95% interval from a bootstrap over groups."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from calibrate.data.scores import Mask, Numbers, Scores
from calibrate.fitting.roc import macro_f1

RESAMPLES = 1000
TAIL = 0.025
PREVALENCE = 0.01
_FEWEST_TO_RESAMPLE = 5  # groups
_CELLS_AT_ONCE = 500_000

# Each row of weights says how often every text counts, and gives one value of each figure.
Statistic = Callable[[Numbers], dict[str, Numbers]]


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float


Estimates = dict[str, Estimate | None]  # None: it needs a label that no text here has


def ranking_figures(scores: Scores, seed: int) -> Estimates:
    """AUROC and recall at fixed false positive rates: they depend on no threshold."""
    ascending = scores[np.argsort(scores.score, kind="stable")]
    is_last_of_tie = np.append(ascending.score[1:] > ascending.score[:-1], True)
    ends = np.flatnonzero(is_last_of_tie)
    can_be_flagged = np.isfinite(ascending.score[ends])

    def curve(weights: Numbers, of_label: Mask) -> Numbers:
        total = np.cumsum(weights * of_label, axis=1)[:, ends]
        return total / total[:, -1:]

    def statistic(weights: Numbers) -> dict[str, Numbers]:
        recall, fpr = curve(weights, ascending.is_machine), curve(weights, ~ascending.is_machine)
        midway = recall - np.diff(recall, prepend=0) / 2
        auroc = (midway * np.diff(fpr, prepend=0)).sum(axis=1)
        figures = {"auroc": auroc}
        for percent in (1, 5):
            best = (recall * ((fpr <= percent / 100) & can_be_flagged)).max(axis=1)
            figures[f"recall_at_{percent}pct_fpr"] = np.where(np.isnan(auroc), np.nan, best)
        return figures

    figures, groups = _bootstrap(statistic, ascending, seed), min(_groups_by_label(scores))
    return {name: _no_surer_than_data(figure, groups) for name, figure in figures.items()}


def decision_figures(scores: Scores, flagged: Mask, seed: int) -> Estimates:
    """The figures of the verdicts as they were given."""
    is_machine, undecided = scores.is_machine, np.isinf(scores.score)
    kinds = [flagged & is_machine, flagged & ~is_machine, is_machine, ~is_machine, undecided]
    membership = np.array(kinds, np.float64).T

    def statistic(weights: Numbers) -> dict[str, Numbers]:
        true_positives, false_positives, machine, human, unjudged = (weights @ membership).T
        return {
            "macro_f1": np.where(
                machine * human, macro_f1(true_positives, false_positives, machine, human), np.nan
            ),
            "fpr": false_positives / human,
            "recall": true_positives / machine,
            "undecided": unjudged / (machine + human),
        }

    figures = _bootstrap(statistic, scores, seed)
    human, machine = _groups_by_label(scores)
    groups = {"macro_f1": min(human, machine), "fpr": human, "recall": machine}
    for name, count in (groups | {"undecided": len(np.unique(scores.group))}).items():
        figures[name] = _no_surer_than_data(figures[name], count)
    return figures | {"precision_at_1pct_generated": _precision(figures["recall"], figures["fpr"])}


def _bootstrap(statistic: Statistic, scores: Scores, seed: int) -> Estimates:
    groups, place = np.unique(scores.group, return_inverse=True)
    generator = np.random.default_rng(seed)
    at_once = max(1, _CELLS_AT_ONCE // len(scores))

    def resampled(count: int) -> Numbers:
        draws = generator.integers(len(groups), size=(count, len(groups)))
        draws += np.arange(count)[:, None] * len(groups)
        times = np.bincount(draws.ravel(), minlength=draws.size).reshape(draws.shape)
        return times.take(place, axis=1).astype(np.float64)

    with np.errstate(invalid="ignore", divide="ignore"):
        values = statistic(np.ones((1, len(scores))))
        if all(np.isnan(value[0]) for value in values.values()):
            return dict.fromkeys(values)
        trials = [
            statistic(resampled(min(at_once, RESAMPLES - done)))
            for done in range(0, RESAMPLES, at_once)
        ]
    figures: Estimates = dict.fromkeys(values)
    for name, (value,) in values.items():
        if not np.isnan(value):
            spread = np.concatenate([trial[name] for trial in trials])
            low, high = np.nanquantile(spread, [TAIL, 1 - TAIL])
            figures[name] = Estimate(float(value), float(min(low, value)), float(max(high, value)))
    return figures


def _groups_by_label(scores: Scores) -> tuple[int, int]:
    """How many groups have a human text, and how many a generated one."""
    group, is_machine = scores.group, scores.is_machine
    return len(np.unique(group[~is_machine])), len(np.unique(group[is_machine]))


def _no_surer_than_data(figure: Estimate | None, groups: int) -> Estimate | None:
    """Resamples hardly differ where all texts agree, or where there are only a few.

    For the first the interval is the exact binomial one, and for the second it is everything.
    """
    if figure is None:
        return None
    if figure.value == 0:
        return Estimate(0.0, 0.0, 1 - TAIL ** (1 / groups))
    if math.isclose(figure.value, 1):  # an AUROC is a long sum
        return Estimate(1.0, TAIL ** (1 / groups), 1.0)
    return figure if groups >= _FEWEST_TO_RESAMPLE else Estimate(figure.value, 0.0, 1.0)


def _precision(recall: Estimate | None, fpr: Estimate | None) -> Estimate | None:
    """The share of flags that would be right. Its ends pair the worst, and the best, of each."""
    if recall is None or fpr is None or recall.value == fpr.value == 0:
        return None

    def precision(true_positives: float, false_positives: float) -> float:
        return true_positives and true_positives * PREVALENCE / (
            true_positives * PREVALENCE + false_positives * (1 - PREVALENCE)
        )

    return Estimate(
        precision(recall.value, fpr.value),
        precision(recall.low, fpr.high),
        precision(recall.high, fpr.low),
    )
