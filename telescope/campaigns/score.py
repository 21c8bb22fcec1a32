"""A group's score, and which of its posts are named. A thread stands where an account does."""

import math
from collections.abc import Sequence
from itertools import accumulate
from statistics import fmean

from telescope.accounts.history import MOST_POSTS
from telescope.accounts.score import Tally, limited
from telescope.profiles.profile import Profile
from telescope.profiles.thresholds import AccountThresholds

FEWEST_ACCOUNTS = 5
# For a profile with no fit of its own. Threads differ more here than was measured.
CAUTIOUS = AccountThresholds(mean=0, between=0.65, within=0.85, threshold=3.0, authors=0)

SUSPECT = 1.5  # the evidence from which a post may start a group,
FEWEST_SUSPECTS = 3  # and how many such posts it takes
_PLAINLY_HUMAN = 1.0  # below it, a post is never named
_FLAGGED_ALONE = 2.5  # from it, a post needs no company to be suspect
_HALFWAY = _FLAGGED_ALONE / 2  # between people's evidence and that of generated posts
_ODDS = 3
# A thread's share of posts that stand out is a mean over many people, so it varies less than one
# person's. This is about half of the figure for accounts.
_ANGLE_BETWEEN_THREADS = 0.03


def campaign_thresholds(profile: Profile | None) -> AccountThresholds:
    return (profile and profile.thresholds and profile.thresholds.campaigns) or CAUTIOUS


def core_score(evidence: Sequence[float], threads: AccountThresholds) -> float:
    """The highest score of any core of a group, whose posts come the most central first.

    Over a whole thread, people's posts would drown a campaign. -inf: there are too few posts.
    """
    tally, peak = Tally(), -math.inf
    for posts, value in enumerate(evidence[:MOST_POSTS], 1):
        tally.add(limited(value))
        if posts >= FEWEST_ACCOUNTS:
            peak = max(peak, tally.score(threads, _ANGLE_BETWEEN_THREADS))
    return peak


def mean_score(evidence: Sequence[float], threads: AccountThresholds) -> float:
    return Tally.of(list(map(limited, evidence)), [1.0] * len(evidence)).score_of_mean(threads)


def named(evidence: Sequence[float]) -> list[bool]:
    """Which posts of a flagged group are the campaign's. They come the most central first.

    In the core, where most posts are suspect, modest evidence is enough. Among the people around
    it, a post needs as much as would flag it alone.
    """
    gains = list(accumulate(max(-_HALFWAY, min(_HALFWAY, each - _HALFWAY)) for each in evidence))
    core = gains.index(max(gains)) + 1
    enough = _enough_among(evidence[:core])
    return [each >= (enough if at < core else _FLAGGED_ALONE) for at, each in enumerate(evidence)]


def _enough_among(core: Sequence[float]) -> float:
    """The evidence at which a post of the core has `_ODDS` of being generated.

    People's evidence lies about 0 and the campaign's about its own mean, each with deviation 1.
    """
    suspects = [limited(each) for each in core if each >= _HALFWAY]
    if not suspects:
        return _FLAGGED_ALONE
    mean, people = fmean(suspects), len(core) - len(suspects) + 1
    enough = mean / 2 + math.log(_ODDS * people / len(suspects)) / mean
    return max(_PLAINLY_HUMAN, min(_FLAGGED_ALONE, enough))


def centre_weight(evidence: float) -> float:
    """A suspect post's say in where its group's centre lies. Many mild ones are mostly people's."""
    return min(evidence - _HALFWAY, 2.0) ** 2
