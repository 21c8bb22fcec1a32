"""Holds a measurement against its threshold."""

from itertools import groupby
from typing import NamedTuple

from telescope.measurement import Measurement
from telescope.thresholds import ThresholdTable
from telescope.verdict import Label, Reason


class Judgement(NamedTuple):
    label: Label
    reason: Reason | None = None
    score: float | None = None
    threshold: float | None = None
    p_value: float | None = None
    spans: tuple[tuple[int, int], ...] = ()
    cleared_by_cascade: bool = False


def judge(measurement: Measurement, table: ThresholdTable | None) -> Judgement:
    score = measurement.score
    if score is None:
        return Judgement("undecided", measurement.reason)
    band = table.band(measurement.language, measurement.tokens) if table else None
    if table is None or band is None:
        return Judgement("undecided", "uncalibrated")
    if measurement.cleared:
        cut = table.cascade_cut(measurement.language, measurement.tokens)
        return Judgement("human", score=score, threshold=cut, cleared_by_cascade=True)
    return Judgement(
        label="machine" if score < band.threshold else "human",
        score=score,
        threshold=band.threshold,
        p_value=band.p_value(score),
        spans=_flagged_spans(measurement, band.threshold),
    )


def _flagged_spans(measurement: Measurement, threshold: float) -> tuple[tuple[int, int], ...]:
    runs = groupby(measurement.windows, key=lambda window: window.score < threshold)
    flagged = [list(windows) for is_flagged, windows in runs if is_flagged]
    return tuple((run[0].span[0], run[-1].span[1]) for run in flagged)
