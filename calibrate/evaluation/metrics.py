"""Every figure of a set of texts, each with a 95% interval."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from calibrate.data.scores import Integers, Mask, Numbers, Scores
from calibrate.evaluation.intervals import (
    Estimate,
    Estimates,
    binomial,
    bootstrap,
    derived,
    effective_trials,
    no_narrower_than_binomial,
)
from calibrate.fitting.roc import macro_f1

PREVALENCE = 0.01
RATES = (0.01, 0.05)
_FEWEST_TO_RESAMPLE = 5  # groups
_MOST_CUTS = 1000  # on a resampled ROC curve


def recall_name(fpr: float) -> str:
    return f"recall_at_{100 * fpr:g}pct_fpr"


RANKING_FIGURES = ("auroc", *map(recall_name, RATES))


def ranking_figures(scores: Scores, seed: int, rates: Sequence[float] = RATES) -> Estimates:
    """AUROC and recall at fixed false positive rates: they depend on no threshold.

    They need both labels, and every score on one scale.
    """
    groups = min(groups_by_label(scores))
    if not groups or np.isnan(scores.score).any():
        return dict.fromkeys(["auroc", *map(recall_name, rates)])
    human = np.sort(scores.score[~scores.is_machine])
    statistic = partial(_ranking, rates=rates)
    cell, cells = _cells(scores, human)
    exact = statistic(np.bincount(cell, minlength=cells)[None].astype(np.float64))
    if len(human) > _MOST_CUTS:
        cell, cells = _cells(scores, human[_ranks_to_cut_at(len(human), rates)])
    figures = bootstrap(statistic, cell, cells, scores.group, seed)
    figures = {
        name: _no_surer_than_data(figure and _moved_to(float(exact[name][0]), figure), groups)
        for name, figure in figures.items()
    }
    for name in map(recall_name, rates):
        figures[name] = no_narrower_than_binomial(figures[name], int(scores.is_machine.sum()))
    return figures


def _cells(scores: Scores, cuts: Numbers) -> tuple[Integers, int]:
    """By label, then by rank: below, at or above each cut, and last the undecided texts."""
    cuts = np.unique(cuts)
    ranks = 2 * len(cuts) + 2
    rank = np.searchsorted(cuts, scores.score) + np.searchsorted(cuts, scores.score, "right")
    return np.where(np.isinf(scores.score), ranks - 1, rank) + ranks * scores.is_machine, 2 * ranks


def _ranks_to_cut_at(count: int, rates: Sequence[float]) -> Integers:
    """Closest together at the low scores, and where each rate falls in most resamples."""
    ranks = [count * np.linspace(0, 1, 300) ** 2]
    deviations = np.sinh(np.linspace(-4, 4, 101))
    ranks += [rate * count + math.sqrt(rate * count) * deviations for rate in rates]
    return np.clip(np.concatenate(ranks), 0, count - 1).astype(np.int64)


def _ranking(counts: Numbers, rates: Sequence[float]) -> dict[str, Numbers]:
    totals = np.cumsum(counts.reshape(len(counts), 2, -1), axis=2)
    fpr, recall = (totals / totals[:, :, -1:]).transpose(1, 0, 2)
    midway = recall - np.diff(recall, prepend=0) / 2
    auroc = (midway * np.diff(fpr, prepend=0)).sum(axis=1)
    figures = {"auroc": auroc}
    for rate in rates:
        best = (recall * (fpr <= rate))[:, :-1].max(axis=1)  # no threshold flags the undecided
        figures[recall_name(rate)] = np.where(np.isnan(auroc), np.nan, best)
    return figures


def _moved_to(exact: float, figure: Estimate) -> Estimate:
    """A curve with fewer cuts has the same spread, around a slightly different value."""
    shift = exact - figure.value
    return Estimate(exact, max(figure.low + shift, 0.0), min(figure.high + shift, 1.0))


def decision_figures(scores: Scores, flagged: Mask, seed: int) -> Estimates:
    """The figures of the verdicts as they were given."""

    def statistic(counts: Numbers) -> dict[str, Numbers]:
        by_label = counts.reshape(-1, 2, 3).T  # then by outcome: human, flagged, undecided
        (false_positives, true_positives), (human, machine) = by_label[1], by_label.sum(axis=0)
        return {
            "macro_f1": np.where(
                machine * human, macro_f1(true_positives, false_positives, machine, human), np.nan
            ),
            "fpr": false_positives / human,
            "recall": true_positives / machine,
            "undecided": by_label[2].sum(axis=0) / (machine + human),
        }

    cell = 3 * scores.is_machine + np.where(flagged, 1, 2 * np.isinf(scores.score))
    figures = bootstrap(statistic, cell, 6, scores.group, seed)
    human, machine = groups_by_label(scores)
    groups = {"macro_f1": min(human, machine), "fpr": human, "recall": machine}
    for name, count in (groups | {"undecided": _distinct(scores.group)}).items():
        figures[name] = _no_surer_than_data(figures[name], count)
    shares = {
        "fpr": (flagged, ~scores.is_machine),
        "recall": (flagged, scores.is_machine),
        "undecided": (np.isinf(scores.score), np.ones(len(scores), bool)),
    }
    for name, (hits, among) in shares.items():
        trials = effective_trials(hits[among], scores.group[among])
        figures[name] = no_narrower_than_binomial(figures[name], trials)
    return with_precision(figures)


def share_of(hits: Mask, among: Mask, scores: Scores) -> Estimate | None:
    """A group counts as one trial."""
    trials = _distinct(scores.group[among])
    return binomial(float(hits[among].mean()), trials) if trials else None


def precision_at(
    prevalence: float, recall: Estimate | None, fpr: Estimate | None
) -> Estimate | None:
    """The share of flags that would be right, if that share of all posts were generated."""
    return derived(
        lambda r, f: r * prevalence / (r * prevalence + f * (1 - prevalence)), recall, fpr
    )


def with_precision(figures: Estimates) -> Estimates:
    precision = precision_at(PREVALENCE, figures["recall"], figures["fpr"])
    return figures | {"precision_at_1pct_generated": precision}


def groups_by_label(scores: Scores) -> tuple[int, int]:
    """How many groups have a human text, and how many a generated one."""
    return _distinct(scores.group[~scores.is_machine]), _distinct(scores.group[scores.is_machine])


def _distinct(groups: Integers) -> int:
    return len(np.unique_counts(groups).counts)


def _no_surer_than_data(figure: Estimate | None, groups: int) -> Estimate | None:
    """Resamples hardly differ where all texts agree, or where there are only a few.

    For the first the interval is the exact binomial one, and for the second it is everything.
    """
    if figure is None:
        return None
    if figure.value == 0 or math.isclose(figure.value, 1):  # an AUROC is a long sum
        return binomial(float(round(figure.value)), groups)
    return figure if groups >= _FEWEST_TO_RESAMPLE else Estimate(figure.value, 0.0, 1.0)
