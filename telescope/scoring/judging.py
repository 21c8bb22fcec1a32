"""Holds a measurement against its threshold."""

from itertools import groupby
from typing import NamedTuple

from telescope.profiles.thresholds import ThresholdTable
from telescope.scoring.measurement import Measurement
from telescope.scoring.summary import flag_summary
from telescope.verdict import Label, Reason, SummaryLanguage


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


def judge(
    measurement: Measurement, table: ThresholdTable | None, summary_language: SummaryLanguage = "en"
) -> Judgement:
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
    p_value = table.p_value(band, score)
    return Judgement(
        label="machine" if flagged else "human",
        score=score,
        threshold=band.threshold,
        p_value=p_value,
        spans=_flagged_spans(measurement, band.threshold),
        evidence=evidence,
        summary=flag_summary(measurement, p_value, summary_language) if flagged else None,
    )


def _flagged_spans(measurement: Measurement, threshold: float) -> tuple[tuple[int, int], ...]:
    runs = groupby(measurement.segments, key=lambda segment: segment.score < threshold)
    flagged = [list(segments) for is_flagged, segments in runs if is_flagged]
    return tuple((run[0].span[0], run[-1].span[1]) for run in flagged)
