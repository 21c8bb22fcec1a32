"""Turns the scores of a post's segments into its own. A stretch is a run of segments."""

import math
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

_LONGEST_STRETCH = 4  # segments


class Stretch(NamedTuple):
    """`score` is the mean of its segments' scores, plus `penalty`."""

    score: float
    penalty: float
    segments: range


def stretches(own: Sequence[float], tail_scale: float) -> Iterator[Stretch]:
    """The penalty is for the number of stretches of that size, each a chance of a false flag.

    Human scores fall off exponentially, and a mean of several faster. A text of several segments
    is no stretch as a whole, because nothing would offset its chance.
    """
    for size in range(1, max(2, min(len(own), _LONGEST_STRETCH + 1))):
        starts = range(len(own) - size + 1)
        penalty = tail_scale / size * math.log(len(starts))
        for start in starts:
            score = fmean(own[start : start + size]) + penalty
            yield Stretch(score, penalty, range(start, start + size))


def lowest_stretch(own: Sequence[float], tail_scale: float) -> Stretch:
    """It gives the post its score, so that the post's human parts dilute nothing."""
    return min(stretches(own, tail_scale), key=lambda stretch: stretch.score)


def scores_in_context(own: Sequence[float], tail_scale: float) -> list[float]:
    """For each segment, the score of the lowest stretch that holds it, but never under its own."""
    lowest = [math.inf] * len(own)
    for stretch in stretches(own, tail_scale):
        for at in stretch.segments:
            lowest[at] = min(lowest[at], max(stretch.score, own[at]))
    return lowest
