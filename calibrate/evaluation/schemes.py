"""One threshold, one for each language, and one for each language and length, compared fairly."""

import numpy as np

from calibrate.data.scores import Mask, Scores
from calibrate.fitting.band_search import FOLDS, search_starts
from calibrate.fitting.bands import band_of
from calibrate.fitting.roc import can_fit, roc_bands
from telescope.profiles.thresholds import Band

SCHEMES = ("one threshold", "by language", "by language and length")


def held_out_flags(scores: Scores, seed: int) -> dict[str, Mask]:
    """Each text is judged by thresholds, and bands, that were fitted for macro-F1 on other groups.

    Empty if there are too few texts of either label.
    """
    flags = {scheme: np.zeros(len(scores), bool) for scheme in SCHEMES}
    single, by_language, by_length = flags.values()
    for held in scores.folds(FOLDS, seed) == np.arange(FOLDS)[:, None]:
        others = scores[~held].decided()
        if not can_fit(others):
            return {}
        for_all, starts = roc_bands(others, [0]), search_starts(others, seed)
        for language in np.unique(scores.language[held]):
            rows, own = held & (scores.language == language), others[others.language == language]
            single[rows] = _flagged(scores[rows], for_all)
            by_language[rows] = _flagged(scores[rows], roc_bands(own, [0]) or for_all)
            by_length[rows] = _flagged(scores[rows], roc_bands(own, starts) or for_all)
    return flags


def _flagged(scores: Scores, bands: list[Band]) -> Mask:
    place = band_of(scores.tokens, [band.min_tokens for band in bands])
    return scores.score < np.array([band.threshold for band in bands])[place]
