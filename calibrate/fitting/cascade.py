"""How sure the cheap parts must be to clear a post without the pair."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from telescope.scoring.measurement import Measurement

_MISSED_SHARE = 0.01


def cascade_margins(measurements: Sequence[Measurement]) -> dict[str, float]:
    """By language: the most that the pair takes off a score, on all but a few texts.

    A post that the cheap parts put that far above its threshold would almost never be flagged.
    """
    shares = defaultdict(list)
    for each in measurements:
        if each.language and each.score is not None and each.cheap_score is not None:
            shares[each.language].append(each.score - each.cheap_score)
    return {
        language: round(max(0.0, -float(np.quantile(own, _MISSED_SHARE))), 3)
        for language, own in shares.items()
    }
