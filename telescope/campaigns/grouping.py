"""From embedded posts to campaigns, and to the threads in which people talk of one thing."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from telescope.campaigns.linkage import NO_NEIGHBOUR, Places, Points
from telescope.campaigns.score import (
    FEWEST_ACCOUNTS,
    FEWEST_SUSPECTS,
    SUSPECT,
    centre_weight,
    core_score,
    mean_score,
    named,
)
from telescope.profiles.thresholds import AccountThresholds

# Mean cosines, of paraphrase-multilingual-MiniLM-L12-v2.
_THREAD_CUT = 0.5
_SUSPECTS_CUT = 0.35
_MEMBER_CUT = 0.3

_LINKED_NEIGHBOURS = 12
_COMPANY = 32  # the posts around each suspect one that are pooled with it


class Group(NamedTuple):
    places: list[int]
    score: float


def threads_of(points: Points, places: Places) -> list[Places]:
    """Groups of like meaning, whatever their evidence."""
    return points.groups(places, _LINKED_NEIGHBOURS, _THREAD_CUT)


@dataclass(frozen=True)
class EmbeddedPosts:
    """Posts in the order of time. Copies of one text have the same entry in `texts`."""

    points: Points
    evidence: NDArray[np.float64]
    authors: Sequence[Hashable]
    texts: Sequence[Hashable]

    def campaigns(self, threads: AccountThresholds) -> Iterator[Group]:
        """Suspect posts that say one thing are judged together with all the posts around them.

        Judged alone, the suspect posts of any large thread would look like a campaign.
        """
        starts = self.points.groups(
            np.flatnonzero(self.evidence >= SUSPECT), _LINKED_NEIGHBOURS, _SUSPECTS_CUT
        )
        starts = [each for each in starts if len(self.independent(each)) >= FEWEST_SUSPECTS]
        if not starts:
            return
        suspects, everyone = np.sort(np.concatenate(starts)), np.arange(len(self.evidence))
        company, _ = self.points.neighbours(suspects, everyone, _COMPANY, _MEMBER_CUT)
        is_free = np.ones(len(everyone), bool)
        for start in sorted(starts, key=len, reverse=True):
            centre = self.independent(start[is_free[start]])
            if len(centre) < FEWEST_SUSPECTS:
                continue
            around = np.union1d(start, company[np.searchsorted(suspects, start)])
            around = self._nearest_first(around[(around != NO_NEIGHBOUR) & is_free[around]], centre)
            score = core_score(self.evidence[self.independent(around)].tolist(), threads)
            if score > threads.threshold:
                members = around[named(self.evidence[around].tolist())]
                if len(self.independent(members)) >= FEWEST_ACCOUNTS:
                    is_free[members] = False
                    yield Group(members.tolist(), score)

    def people(self, campaigns: Sequence[Group], threads: AccountThresholds) -> Iterator[Group]:
        """The threads among the posts that no campaign names."""
        taken = [place for campaign in campaigns for place in campaign.places]
        for thread in threads_of(self.points, np.setdiff1d(np.arange(len(self.evidence)), taken)):
            if len(counted := self.independent(thread)) >= FEWEST_ACCOUNTS:
                score = mean_score(self.evidence[counted].tolist(), threads)
                if score <= threads.threshold:  # or else it is too doubtful to call people's
                    yield Group(thread.tolist(), score)

    def independent(self, places: Places) -> Places:
        """The first post of each author and of each text. The others add no evidence."""
        authors, texts, kept = set(), set(), []
        for place in places.tolist():
            if self.authors[place] not in authors and self.texts[place] not in texts:
                authors.add(self.authors[place])
                texts.add(self.texts[place])
                kept.append(place)
        return np.array(kept, np.intp)

    def _nearest_first(self, places: Places, centre: Places) -> Places:
        """Those that belong with `centre`, by their mean cosine to its posts but themselves."""
        vectors, times = self.points.vectors, self.points.times
        weights = {place: centre_weight(self.evidence[place]) for place in centre.tolist()}
        total = np.array(list(weights.values()), np.float32) @ vectors[centre]
        own = np.array([weights.get(place, 0.0) for place in places.tolist()])
        cosines = (vectors[places] @ total - own) / (sum(weights.values()) - own)
        middle = (times[centre].min() + times[centre].max()) / 2
        belongs = (cosines >= _MEMBER_CUT) & (
            np.abs(times[places] - middle) <= self.points.span / 2
        )
        nearest_first: Places = places[belongs][np.argsort(-cosines[belongs], kind="stable")]
        return nearest_first
