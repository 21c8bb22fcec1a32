"""How many posts a day a team would review, and how many of those would be innocent."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from calibrate.evaluation.intervals import Estimate, Estimates, binomial, derived, estimates_json
from calibrate.evaluation.metrics import (
    groups_by_label,
    precision_at,
    ranking_figures,
    recall_name,
    share_of,
)
from calibrate.evaluation.reviewed import right_flags
from calibrate.evaluation.run import Run, Traffic

WORKLOAD_RATES = (0.001, 0.005, 0.01, 0.02, 0.05)


@dataclass(frozen=True)
class Workload:
    """`rows` are by false positive rate. That of None has the profile's own thresholds.

    `prevalence` is None where the counts are scaled from the verdicts' own flag rate.
    """

    daily_volume: int
    prevalence: float | None
    rows: dict[float | None, Estimates]

    def to_json(self) -> dict[str, Any]:
        rows = [{"target_fpr": rate} | estimates_json(row) for rate, row in self.rows.items()]
        return vars(self) | {"rows": rows}


def workload_of(run: Run, overall: Estimates, traffic: Traffic, seed: int) -> Workload:
    own = _row(overall["fpr"], overall["recall"], traffic)
    if run.weight is not None and overall["missed"] is None:
        own |= _as_measured(run, right_flags(run, run.flagged), traffic.daily_volume)
        return Workload(traffic.daily_volume, None, {None: own})
    rows: dict[float | None, Estimates] = {None: own}
    if overall["auroc"]:
        recalls = ranking_figures(run.scores, seed, WORKLOAD_RATES)
        human = groups_by_label(run.scores)[0]
        for rate in WORKLOAD_RATES:
            # A threshold set on so many human texts gives about that rate on new ones.
            found = binomial(rate, human), recalls[recall_name(rate)]
            fpr, recall = found if rate * human >= 1 else (None, None)
            rows[rate] = _row(fpr, recall, traffic)
    return Workload(traffic.daily_volume, traffic.prevalence, rows)


def _row(fpr: Estimate | None, recall: Estimate | None, traffic: Traffic) -> Estimates:
    generated = traffic.daily_volume * traffic.prevalence
    human = traffic.daily_volume - generated
    return {
        "fpr": fpr,
        "recall": recall,
        "reviews": derived(lambda f, r: human * f + generated * r, fpr, recall),
        "false_positives": derived(lambda f: human * f, fpr),
        "true_positives": derived(lambda r: generated * r, recall),
        "false_negatives": derived(lambda r: generated * (1 - r), recall),
        "precision": precision_at(traffic.prevalence, recall, fpr),
    }


def _as_measured(run: Run, precision: Estimate | None, volume: int) -> Estimates:
    """With no recall, a prevalence is of no use. The flag rate serves, if the file shows it."""
    everything = np.ones(len(run.flagged), bool)
    rate = None if run.flagged.all() else share_of(run.flagged, everything, run.scores)
    return {
        "reviews": derived(lambda flags: volume * flags, rate),
        "false_positives": derived(lambda flags, p: volume * flags * (1 - p), rate, precision),
        "true_positives": derived(lambda flags, p: volume * flags * p, rate, precision),
        "precision": precision,
    }
