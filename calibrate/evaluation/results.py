"""All the figures of one run. `--json` prints them as they stand here."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from calibrate.data.scores import Mask, Numbers, Scores, numbered
from calibrate.evaluation import caveats
from calibrate.evaluation.caveats import Caveat
from calibrate.evaluation.columns import SOURCE
from calibrate.evaluation.intervals import Estimate, Estimates, estimates_json
from calibrate.evaluation.metrics import (
    RANKING_FIGURES,
    decision_figures,
    ranking_figures,
    share_of,
)
from calibrate.evaluation.reviewed import review_figures
from calibrate.evaluation.run import Run, Traffic
from calibrate.evaluation.schemes import held_out_flags
from calibrate.evaluation.workload import Workload, workload_of
from calibrate.fitting.bands import band_names, band_of

MOST_TEXTS_FOR_SCHEMES = 50_000
LENGTH_STARTS = (0, 32, 64, 128, 256)
_WORST_SHOWN = 20
_MEANS = (*RANKING_FIGURES, "fpr", "recall")


@dataclass(frozen=True)
class Slice:
    human: int
    machine: int
    figures: Estimates

    def to_json(self) -> dict[str, Any]:
        counts = {"texts": self.human + self.machine, "human": self.human, "machine": self.machine}
        return counts | estimates_json(self.figures)


@dataclass(frozen=True)
class Result:
    """`by` is by column, then value. `parts` holds AUROCs by part, then `all` or a length band."""

    run: Run
    overall: Slice
    by: dict[str, dict[str, Slice]]
    parts: dict[str, dict[str, Estimate | None]]
    schemes: dict[str, Estimates]
    worst_false_positives: list[int]  # rows of `run`, furthest below their threshold first
    workload: Workload | None = None
    caveats: Sequence[Caveat] = ()

    @property
    def mean_of_sources(self) -> Estimates:
        """Each source weighs the same, whatever its size. Empty with no column of that name."""
        sources = [part.figures for part in self.by.get(SOURCE, {}).values()]
        return {name: _mean(name, sources) for name in _MEANS} if sources else {}

    def to_json(self) -> dict[str, Any]:
        return {
            "profile": self.run.name,
            "overall": self.overall.to_json(),
            "by": {
                column: {value: part.to_json() for value, part in slices.items()}
                for column, slices in self.by.items()
            },
            "mean_of_sources": estimates_json(self.mean_of_sources),
            "part_auroc": {name: estimates_json(aurocs) for name, aurocs in self.parts.items()},
            "schemes": {name: estimates_json(figures) for name, figures in self.schemes.items()},
            "worst_false_positives": [self.run.ids[row] for row in self.worst_false_positives],
            "workload": self.workload and self.workload.to_json(),
            "left_out": dict(self.run.left_out),
            "review": self.run.review and self.run.review.to_json(),
            "caveats": [caveat._asdict() for caveat in self.caveats],
        }


def evaluate_run(run: Run, seed: int, *, schemes: bool, traffic: Traffic | None = None) -> Result:
    scores = run.scores
    everything = np.ones(len(scores), bool)
    place = band_of(scores.tokens, LENGTH_STARTS)
    lengths = {
        name: rows
        for index, name in enumerate(band_names(LENGTH_STARTS))
        if (rows := place == index).any()
    }
    groupings = {"language": _rows_by_value(scores.language.tolist()), "length": lengths}
    by = {
        column: {value: _slice(run, rows, rows, seed) for value, rows in grouping.items()}
        for column, grouping in groupings.items()
    }
    for column, values in run.columns.items():
        by[column] = {
            value: _slice(run, rows, _with_human_texts(run, rows), seed)
            for value, rows in _rows_by_value(values).items()
        }
    false_positives = np.flatnonzero(run.flagged & ~scores.is_machine & run.labelled)
    worst = false_positives[
        np.argsort(scores.score[false_positives] - run.threshold[false_positives], kind="stable")
    ]
    overall = _slice(run, everything, everything, seed)
    workload = workload_of(run, overall.figures, traffic or Traffic(), seed)
    schemes = schemes and overall.figures["auroc"] is not None
    result = Result(
        run=run,
        overall=overall,
        by=by,
        parts={
            part: {
                name: auroc(run, values, rows, seed)
                for name, rows in ({"all": everything} | lengths).items()
            }
            for part, values in run.parts.items()
            if run.weight is None
        },
        schemes=_schemes(scores, seed) if schemes else {},
        worst_false_positives=worst[:_WORST_SHOWN].tolist(),
        workload=workload,
    )
    return replace(result, caveats=list(_caveats(result, workload, schemes)))


def auroc(run: Run, values: Numbers, rows: Mask, seed: int) -> Estimate | None:
    return ranking_figures(replace(run.scores, score=values)[rows], seed)["auroc"]


def _rows_by_value(values: Sequence[str]) -> dict[str, Mask]:
    place = numbered(values)
    numbers = {value: number for number, value in enumerate(dict.fromkeys(values))}
    return {value: place == numbers[value] for value in sorted(numbers)}


def _with_human_texts(run: Run, rows: Mask) -> Mask:
    """A generator has no human texts of its own, so it is ranked against those of its languages."""
    scores = run.scores
    if not scores.is_machine[rows].all():
        return rows
    return rows | (~scores.is_machine & np.isin(scores.language, np.unique(scores.language[rows])))


def _mean(name: str, rows: Sequence[Estimates]) -> Estimate | None:
    """Of the ends too, which errs on the wide side: rows share the human texts that rank them."""
    known = [(each.value, each.low, each.high) for row in rows if (each := row[name])]
    return Estimate(*np.mean(known, axis=0).tolist()) if known else None


def _slice(run: Run, rows: Mask, ranked_rows: Mask, seed: int) -> Slice:
    scores, flagged, labelled = run.scores[rows], run.flagged[rows], run.labelled[rows]
    if run.weight is None:
        figures = ranking_figures(run.scores[ranked_rows], seed)
        figures |= decision_figures(scores, flagged, seed)
    else:
        figures = dict.fromkeys(RANKING_FIGURES) | review_figures(run, rows)
    if run.review:
        figures["precision"] = share_of(scores.is_machine, flagged & labelled, scores)
    is_machine = scores.is_machine[labelled]
    return Slice(int((~is_machine).sum()), int(is_machine.sum()), figures)


def _schemes(scores: Scores, seed: int) -> dict[str, Estimates]:
    """Fitting is slow, so a large set of texts gives a random sample of its groups."""
    sample = scores[scores.folds(math.ceil(len(scores) / MOST_TEXTS_FOR_SCHEMES), seed) == 0]
    flags = held_out_flags(sample, seed)
    return {scheme: decision_figures(sample, flagged, seed) for scheme, flagged in flags.items()}


def _caveats(result: Result, workload: Workload, tried_schemes: bool) -> Iterator[Caveat]:
    run = result.run
    if run.review and not run.review.is_even:
        yield caveats.review_caveat(run.review)
        return
    yield from caveats.scale_caveats(run)
    yield from caveats.workload_caveats(run, workload)
    slices = [result.overall, *(part for by in result.by.values() for part in by.values())]
    if any(not part.machine for part in slices):
        yield caveats.NO_GENERATED
    if any(not part.human for part in slices):
        yield caveats.NO_HUMAN
    if any(p.human and p.machine and not p.figures["precision_at_1pct_generated"] for p in slices):
        yield caveats.NO_FLAG
    if tried_schemes and not result.schemes:
        yield caveats.NO_SCHEMES
