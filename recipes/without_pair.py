"""Scores at a third of the cost, by leaving out the pair, which decides few texts."""

import math
from collections.abc import Sequence
from dataclasses import replace

from calibrate.data.scoring import CachedScoring
from telescope.post import Post
from telescope.scoring.measurement import Measurement


def measured_without_pair(scoring: CachedScoring, posts: Sequence[Post]) -> list[Measurement]:
    """Each score is the estimate of the cascade's last tier, which is exact but for the pair."""
    pipeline = scoring.pipeline
    prepared = [pipeline.prepare(post) for post in posts]
    found = pipeline.measure_prepared(prepared, lambda _language, _tokens: -math.inf, first_tier=-1)
    return [replace(each, cleared=False) for each in found]
