"""All the figures of one run. `--json` prints them as they stand here."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from calibrate.data.scores import Mask, Numbers
from calibrate.evaluation.metrics import Estimate, Estimates, decision_figures, ranking_figures
from calibrate.evaluation.run import Run
from calibrate.evaluation.schemes import held_out_flags
from calibrate.fitting.bands import band_names, band_of

LENGTH_STARTS = (0, 32, 64, 128, 256)
_WORST_SHOWN = 20


@dataclass(frozen=True)
class Slice:
    human: int
    machine: int
    figures: Estimates

    def to_json(self) -> dict[str, Any]:
        counts = {"texts": self.human + self.machine, "human": self.human, "machine": self.machine}
        return counts | _json(self.figures)


@dataclass(frozen=True)
class Result:
    """`by` is by column, then value. `parts` holds AUROCs by part, then `all` or a length band."""

    run: Run
    overall: Slice
    by: dict[str, dict[str, Slice]]
    parts: dict[str, dict[str, Estimate | None]]
    schemes: dict[str, Estimates]
    worst_false_positives: list[int]  # rows of `run`, furthest below their threshold first

    def to_json(self) -> dict[str, Any]:
        return {
            "profile": self.run.name,
            "overall": self.overall.to_json(),
            "by": {
                column: {value: part.to_json() for value, part in slices.items()}
                for column, slices in self.by.items()
            },
            "part_auroc": {name: _json(aurocs) for name, aurocs in self.parts.items()},
            "schemes": {name: _json(figures) for name, figures in self.schemes.items()},
            "worst_false_positives": [self.run.ids[row] for row in self.worst_false_positives],
        }


def evaluate_run(run: Run, seed: int, *, schemes: bool) -> Result:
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
    false_positives = np.flatnonzero(run.flagged & ~scores.is_machine)
    worst = false_positives[
        np.argsort(scores.score[false_positives] - run.threshold[false_positives], kind="stable")
    ]
    return Result(
        run=run,
        overall=_slice(run, everything, everything, seed),
        by=by,
        parts={
            part: {
                name: auroc(run, values, rows, seed)
                for name, rows in ({"all": everything} | lengths).items()
            }
            for part, values in run.parts.items()
        },
        schemes={
            scheme: decision_figures(scores, flagged, seed)
            for scheme, flagged in (held_out_flags(scores, seed) if schemes else {}).items()
        },
        worst_false_positives=worst[:_WORST_SHOWN].tolist(),
    )


def auroc(run: Run, values: Numbers, rows: Mask, seed: int) -> Estimate | None:
    return ranking_figures(replace(run.scores, score=values)[rows], seed)["auroc"]


def _rows_by_value(values: Sequence[str]) -> dict[str, Mask]:
    column = np.array(values, dtype=object)
    return {value: column == value for value in sorted(set(values))}


def _with_human_texts(run: Run, rows: Mask) -> Mask:
    """A generator has no human texts of its own, so it is ranked against all of them."""
    return rows | ~run.scores.is_machine if run.scores.is_machine[rows].all() else rows


def _slice(run: Run, rows: Mask, ranked_rows: Mask, seed: int) -> Slice:
    scores = run.scores[rows]
    figures = ranking_figures(run.scores[ranked_rows], seed)
    figures |= decision_figures(scores, run.flagged[rows], seed)
    return Slice(int((~scores.is_machine).sum()), int(scores.is_machine.sum()), figures)


def _json(figures: Estimates) -> dict[str, Any]:
    return {
        name: figure and {end: round(number, 6) for end, number in vars(figure).items()}
        for name, figure in figures.items()
    }
