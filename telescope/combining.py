"""Turns what the models made of a post's windows into its score."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from statistics import fmean

from telescope.binoculars import TokenStatistics, binoculars
from telescope.head import STATISTICS, Head
from telescope.measurement import Measurement, WindowScore
from telescope.reading import Reading

CascadeCut = Callable[[str | None, int], float | None]  # of a language and a number of tokens
CheapParts = Mapping[str, dict[str, float]]  # by a window's text


def cleared(reading: Reading, cheap: CheapParts, head: Head, cut: CascadeCut) -> Measurement | None:
    """A measurement if the cheap parts find every window plainly human."""
    post = reading.unscored
    least = cut(post.language, post.tokens)
    penalty = head.window_penalty(len(reading.windows))
    scores = [sum(cheap[window.text].values()) + penalty for window in reading.windows]
    if least is not None and all(least <= score < math.inf for score in scores):
        return replace(post, score=min(scores), cleared=True)
    return None


def scored(
    reading: Reading,
    cheap: CheapParts,
    statistics: Mapping[str, list[TokenStatistics] | None],
    head: Head | None,
) -> Measurement:
    """A post scores as its lowest window, so that a human opening hides nothing."""
    post = reading.unscored
    windows, measurements = [], []
    for window in reading.windows:
        if (pairs := statistics[window.text]) is None:
            return replace(post, reason="unscorable")
        score = ratio = fmean(map(binoculars, pairs))
        parts = {}
        if head:
            parts = {STATISTICS: head.statistics_part(post.language or "", pairs[0])}
            parts |= cheap[window.text]
            score = sum(parts.values()) + head.window_penalty(len(reading.windows))
        if not math.isfinite(score):
            return replace(post, reason="unscorable")
        windows.append(WindowScore(window.span, score))
        measurements.append(replace(post, binoculars=ratio, score=score, parts=parts))
    lowest = min(range(len(windows)), key=lambda index: windows[index].score)
    return replace(measurements[lowest], windows=tuple(windows))
