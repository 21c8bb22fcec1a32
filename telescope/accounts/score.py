"""An account's score: by how many standard deviations its posts are unlike a person's."""

import math
from collections.abc import Iterable, Sequence
from operator import mul
from typing import Self

from telescope.profiles.thresholds import AccountThresholds

FEWEST_POSTS = 3
# One post, such as a quotation that the models know by heart, must not decide an account.
EVIDENCE_LIMIT = 4.0

# A post stands out if it has this much evidence, about what flags one human post in a hundred,
_HIGH_EVIDENCE = 2.5
# and is this many deviations above the author's other posts.
_STANDS_OUT = 2.75
# Shares are compared as arcsines of their roots, where n posts have a variance of 1 / 4n.
_HUMAN_ANGLE = math.asin(math.sqrt(0.01))
_ANGLE_BETWEEN_PEOPLE = 0.065

# For a profile that was calibrated without authors. People differ more here than was measured.
CAUTIOUS = AccountThresholds(mean=0, between=0.65, within=0.85, threshold=3.0, authors=0)


def limited(evidence: float) -> float:
    return max(-EVIDENCE_LIMIT, min(EVIDENCE_LIMIT, evidence))


class Tally:
    """The sums behind a score. A post's weight is 1 while it is new, and less as it fades."""

    __slots__ = ("_high", "_total", "_weight")

    def __init__(self) -> None:
        self._weight = self._total = 0.0
        self._high: list[tuple[float, float]] = []

    @classmethod
    def of(cls, evidence: Sequence[float], weights: Sequence[float]) -> Self:
        """`evidence` is `limited`, here and in `add`."""
        tally = cls()
        tally._weight, tally._total = sum(weights), sum(map(mul, evidence, weights))
        tally._high = [
            each for each in zip(evidence, weights, strict=True) if each[0] > _HIGH_EVIDENCE
        ]
        return tally

    def add(self, evidence: float) -> None:
        """One more post, of weight 1."""
        self._weight += 1
        self._total += evidence
        if evidence > _HIGH_EVIDENCE:
            self._high.append((evidence, 1.0))

    def score(
        self, people: AccountThresholds, shares_differ: float = _ANGLE_BETWEEN_PEOPLE
    ) -> float:
        """The higher of two tests: of the mean, and of the share of posts that stand out.

        Each allows for the variance between people, which no number of posts reduces. Without
        it, everyone who writes formally would be flagged in the end.
        """
        by_mean = self.score_of_mean(people)
        if not self._high or not (share := self._share_standing_out(people)):
            return by_mean
        variance = shares_differ**2 + 1 / (4 * self._weight)
        return max(by_mean, (math.asin(math.sqrt(share)) - _HUMAN_ANGLE) / math.sqrt(variance))

    def score_of_mean(self, people: AccountThresholds) -> float:
        variance = people.between**2 + people.within**2 / self._weight
        return (self._total / self._weight - people.mean) / math.sqrt(variance)

    def _share_standing_out(self, people: AccountThresholds) -> float:
        # The author's usual level is the mean of the other posts, and of one average human post.
        weight, total = self._weight + 1, self._total + people.mean
        for evidence, its_weight in self._high:
            weight -= its_weight
            total -= evidence * its_weight
        cut = total / weight + _STANDS_OUT * people.within
        return min(1.0, sum([each for value, each in self._high if value > cut]) / self._weight)


def may_pass(highest: float, posts: int, people: AccountThresholds) -> bool:
    """False if no choice among so many posts, none with more evidence, passes the threshold."""
    at_most = Tally.of([limited(highest)], [posts]).score_of_mean(people)
    return highest > _HIGH_EVIDENCE or at_most > people.threshold


def peak_score(evidence: Iterable[float], people: AccountThresholds) -> float:
    """The score at an account's most suspect moment, with nothing faded. -inf: too few posts."""
    tally, peak = Tally(), -math.inf
    for posts, value in enumerate(evidence, 1):
        tally.add(limited(value))
        if posts >= FEWEST_POSTS:
            peak = max(peak, tally.score(people))
    return peak
