"""Turns what the models made of a post's windows into its score."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from statistics import fmean

from telescope.binoculars import TokenStatistics, binoculars
from telescope.head import STATISTICS, Head
from telescope.measurement import Measurement, WindowScore
from telescope.reading import Reading

CascadeCut = Callable[[str | None, int], float | None]  # of a language and a number of tokens
CheapParts = Mapping[str, dict[str, float]]  # by a window's text

_LONGEST_STRETCH = 4  # windows


def cleared(reading: Reading, cheap: CheapParts, head: Head, cut: CascadeCut) -> Measurement | None:
    """A measurement if the cheap parts find every window plainly human."""
    post = reading.unscored
    least = cut(post.language, post.tokens)
    own = [sum(cheap[window.text].values()) for window in reading.windows]
    if least is None or not all(map(math.isfinite, own)):
        return None
    score = min(scores_in_context(own, head.tail_scale))
    return replace(post, score=score, cleared=True) if score >= least else None


def scored(
    reading: Reading,
    cheap: CheapParts,
    statistics: Mapping[str, list[TokenStatistics] | None],
    head: Head | None,
) -> Measurement:
    """A post scores as its lowest stretch of windows, so that its human parts dilute nothing."""
    post = reading.unscored
    own, measurements = [], []
    for window in reading.windows:
        if (pairs := statistics[window.text]) is None:
            return replace(post, reason="unscorable")
        score = ratio = fmean(map(binoculars, pairs))
        parts = {}
        if head:
            parts = {STATISTICS: head.statistics_part(post.language or "", pairs[0])}
            parts |= cheap[window.text]
            score = sum(parts.values())
        if not math.isfinite(score):
            return replace(post, reason="unscorable")
        own.append(score)
        measurements.append(replace(post, binoculars=ratio, parts=parts))
    scores = scores_in_context(own, head.tail_scale) if head else own
    windows = map(WindowScore, (window.span for window in reading.windows), scores)
    return replace(measurements[own.index(min(own))], score=min(scores), windows=tuple(windows))


def scores_in_context(own: Sequence[float], tail_scale: float) -> list[float]:
    """For each window, the score of the lowest stretch that holds it, but never under its own.

    A stretch scores its windows' mean, plus a penalty for the number of stretches of that size,
    each a chance of a false flag. Human scores fall off exponentially, and a mean of several
    faster. The whole text is no stretch, because nothing would offset its chance.
    """
    count = len(own)
    lowest = [score + tail_scale * math.log(count) for score in own]
    for size in range(2, min(count, _LONGEST_STRETCH + 1)):
        starts = range(count - size + 1)
        penalty = tail_scale / size * math.log(len(starts))
        for start in starts:
            score = fmean(own[start : start + size]) + penalty
            for at in range(start, start + size):
                lowest[at] = min(lowest[at], max(score, own[at]))
    return lowest
