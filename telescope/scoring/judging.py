"""Holds a measurement against its threshold."""

import math
from itertools import groupby
from typing import NamedTuple

from telescope.profiles.thresholds import ThresholdTable
from telescope.scoring.measurement import Measurement
from telescope.verdict import Label, Reason

_LANGUAGE_NAMES = {
    "ca": "Catalan",
    "en": "English",
    "es": "Spanish",
    "eu": "Basque",
    "gl": "Galician",
    "pt": "Portuguese",
}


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
    p_value = table.p_value(band, score)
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
    is_whole = (
        len(measurement.segments) < 2 and not measurement.truncated and not measurement.quoted
    )
    subject = "This post" if is_whole else "Part of this post"
    language = _LANGUAGE_NAMES.get(measurement.language or "", "its language")
    finding = f"{subject} scores like generated text"
    if p_value is None:
        return f"{finding}: it is below the threshold for posts of its length in {language}."
    posts = f"posts of similar length that people write in {language}"
    return f"{finding}: {_share(p_value)} {posts} would score this low."


def _share(p_value: float) -> str:
    """Rounded so as to understate how rare the score is."""
    if p_value > 0.1:
        return f"about {math.ceil(round(100 * p_value, 6))} in 100"
    one_in = math.floor(round(1 / p_value, 6))
    step = 10 ** (len(str(one_in)) - 2)  # two digits
    return f"about 1 in {one_in // step * step:,}"


def _flagged_spans(measurement: Measurement, threshold: float) -> tuple[tuple[int, int], ...]:
    runs = groupby(measurement.segments, key=lambda segment: segment.score < threshold)
    flagged = [list(segments) for is_flagged, segments in runs if is_flagged]
    return tuple((run[0].span[0], run[-1].span[1]) for run in flagged)
