"""The mean Binoculars ratio of the pairs: one pair's own, or an ensemble's."""

from statistics import fmean

from telescope.scoring.binoculars import BINOCULARS
from telescope.scoring.combiners import Combiner, Measured


def mean_ratio(segment: Measured) -> float:
    return fmean(each[BINOCULARS] for each in segment.parts.values() if BINOCULARS in each)


class MeanRatio(Combiner):
    def score(self, segment: Measured) -> tuple[float, dict[str, float]]:
        return mean_ratio(segment), {}


VERSIONS = {1: MeanRatio}
