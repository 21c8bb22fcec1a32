"""Thresholds for macro-F1, from the ROC curve of each length band."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from calibrate.data.scores import Mask, Numbers, Scores
from calibrate.fitting.bands import band_of, joined, stored
from telescope.profiles.thresholds import Band

FEWEST_IN_LANGUAGE = 5  # texts of each label
FEWEST_IN_BAND = 20


def macro_f1(true_positives: Any, false_positives: Any, machine: Any, human: Any) -> Any:
    """All four are counts of texts."""
    errors = false_positives + machine - true_positives
    cleared = human - false_positives
    return true_positives / (2 * true_positives + errors) + cleared / (2 * cleared + errors)


def best_threshold(ascending: Numbers, is_machine: Mask) -> float:
    """The point of the ROC curve with the highest macro-F1. Needs both labels."""
    cuts = np.flatnonzero(ascending[1:] > ascending[:-1])
    if not len(cuts):
        return float(ascending[0])
    true_positives, machine = np.cumsum(is_machine)[cuts], is_machine.sum()
    cut = cuts[
        macro_f1(
            true_positives, cuts + 1 - true_positives, machine, len(ascending) - machine
        ).argmax()
    ]
    return float(ascending[cut] + ascending[cut + 1]) / 2


def can_fit(decided: Scores) -> bool:
    return bool(min(decided.is_machine.sum(), (~decided.is_machine).sum()) >= FEWEST_IN_LANGUAGE)


def usable_starts(decided: Scores, starts: Sequence[int]) -> list[int]:
    by_label = [decided.tokens[decided.is_machine], decided.tokens[~decided.is_machine]]
    return joined(starts, by_label, FEWEST_IN_BAND)


def roc_bands(scores: Scores, starts: Sequence[int]) -> list[Band]:
    """The bands of one language, or none if it has too few texts of either label."""
    decided = scores[np.argsort(scores.score)].decided()
    if not can_fit(decided):
        return []
    starts = usable_starts(decided, starts)
    place = band_of(decided.tokens, starts)
    bands = []
    for index, start in enumerate(starts):
        own = decided[place == index]
        bands.append(
            Band(
                min_tokens=start,
                threshold=best_threshold(own.score, own.is_machine),
                texts=len(own),
                human_scores=stored(own.score[~own.is_machine]),
            )
        )
    return bands
