"""Thresholds for a false positive rate, from human text alone (split conformal prediction)."""

import math

from calibrate.data.scores import Integers, Scores
from calibrate.fitting.bands import band_of, joined, stored
from telescope.profiles.thresholds import Band, conformal_threshold

_STARTS = (0, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512, 1024)
_LONG = 192  # tokens
_FEWEST_IN_BAND = 100
_MOST_SHORT_BANDS = 5  # more would follow length closer, but with noisier thresholds


def texts_needed(fpr: float) -> int:
    return max(1, math.ceil(round(1 / fpr, 9)) - 1)


def conformal_bands(scores: Scores, fpr: float) -> list[Band]:
    """The bands of one language, or none if it has too few human texts."""
    human = scores[~scores.is_machine].decided()
    starts = _starts(human.tokens, fpr)
    place = band_of(human.tokens, starts)
    bands = []
    for index, start in enumerate(starts):
        own = stored(human.score[place == index])
        if (threshold := conformal_threshold(own, fpr)) is not None:
            bands.append(
                Band(min_tokens=start, threshold=threshold, texts=len(own), human_scores=own)
            )
    return bands


def _starts(tokens: Integers, fpr: float) -> list[int]:
    """Long texts score unlike posts, so they get a band of their own as soon as they can."""
    short, long = tokens[tokens < _LONG], tokens[tokens >= _LONG]
    # With the bare minimum, a band's threshold would be its one lowest score.
    fewest = max(_FEWEST_IN_BAND, texts_needed(fpr / 2), len(short) // _MOST_SHORT_BANDS)
    if min(len(short), len(long)) < max(_FEWEST_IN_BAND, texts_needed(fpr)):
        return joined(_STARTS, [tokens], fewest)
    return [*joined(_STARTS, [short], fewest), _LONG, *joined(_STARTS, [long], fewest)[1:]]
