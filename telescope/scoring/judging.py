"""Holds a measurement against its threshold."""

import math
from itertools import groupby
from typing import NamedTuple

from telescope.profiles.thresholds import ThresholdTable
from telescope.scoring.measurement import Measurement
from telescope.verdict import Label, Reason


class Judgement(NamedTuple):
    label: Label
    reason: Reason | None = None
    score: float | None = None
    threshold: float | None = None
    p_value: float | None = None
    spans: tuple[tuple[int, int], ...] = ()
    cleared_by_cascade: bool = False
    evidence: float | None = None
    summary: str | None = None


def judge(measurement: Measurement, table: ThresholdTable | None) -> Judgement:
    score = measurement.score
    if score is None:
        return Judgement("undecided", measurement.reason)
    band = table.band(measurement.language, measurement.tokens) if table else None
    if table is None or band is None:
        return Judgement("undecided", "uncalibrated")
    flagged = score < band.threshold and not measurement.cleared
    if flagged and measurement.quoted_only:
        return Judgement("undecided", "quoted_only")
    # Another's words say nothing of the author, either way.
    evidence = None if measurement.quoted_only else band.evidence(score)
    if measurement.cleared:
        cut = table.cascade_cut(measurement.language, measurement.tokens)
        return Judgement("human", None, score, cut, cleared_by_cascade=True, evidence=evidence)
    p_value = band.p_value(score)
    return Judgement(
        label="machine" if flagged else "human",
        score=score,
        threshold=band.threshold,
        p_value=p_value,
        spans=_flagged_spans(measurement, band.threshold),
        evidence=evidence,
        summary=_summary(measurement, p_value) if flagged else None,
    )


def _summary(measurement: Measurement, p_value: float | None) -> str:
    """It says how rare the score is among people, never how likely the post is to be generated."""
    subject = "This post" if len(measurement.segments) < 2 else "Part of this post"
    if p_value is None:
        return f"{subject} scores below the threshold for its language and length."
    if p_value > 0.5:
        share = f"{p_value:.0%} of the"
    else:
        one_in = math.floor(round(1 / p_value, 6))
        step = 10 ** max(0, len(str(one_in)) - 2)  # two digits, rounded to understate the case
        share = f"about 1 in {one_in // step * step:,}"
    return (
        f"{subject} reads as machine-generated: {share} posts that people wrote in its language,"
        " at its length, score this low."
    )


def _flagged_spans(measurement: Measurement, threshold: float) -> tuple[tuple[int, int], ...]:
    runs = groupby(measurement.segments, key=lambda segment: segment.score < threshold)
    flagged = [list(segments) for is_flagged, segments in runs if is_flagged]
    return tuple((run[0].span[0], run[-1].span[1]) for run in flagged)
