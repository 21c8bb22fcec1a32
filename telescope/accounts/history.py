"""One author's latest posts, and the account verdict that they give."""

import heapq
import math
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from typing import Self, cast

from pydantic_core import from_json, to_json

from telescope.accounts.entry import DAY_MS, EVIDENCE_UNIT, NO_EVIDENCE, NO_TIME, Entry
from telescope.accounts.formats import AccountVerdict
from telescope.accounts.score import FEWEST_POSTS, Tally
from telescope.profiles.thresholds import AccountThresholds
from telescope.verdict import Label

MOST_POSTS = 200
HALF_LIFE_MS = 30 * DAY_MS
EXPIRY_MS = 180 * DAY_MS
EXAMPLES = 3

_FADING = math.log(2) / HALF_LIFE_MS
# The numbers of an entry, in the order of its fields.
_TIME, _POST, _TEXT, _EVIDENCE, _FLAGGED = range(_WIDTH := 5)
_LAST_POST = 2**63 - 1


def label_of(score: float | None, people: AccountThresholds) -> Label:
    return "undecided" if score is None else "machine" if score > people.threshold else "human"


class History:
    """Entries in their order, oldest first, and packed: a stream loads and stores many.

    It holds the latest MOST_POSTS entries that count. Repeats, lesser versions and posts with no
    evidence have as many places again, so they push no evidence out. Which entries count is worked
    out when it is read, so the order in which they were added makes no difference.
    """

    __slots__ = ("_counting", "_floor", "_names", "_numbers")

    def __init__(self) -> None:
        self._numbers = array("q")
        self._names: list[bytes] = []  # each entry's id and profile, as JSON
        self._floor = (NO_TIME - 1, 0)  # entries up to this time and post have left for good
        self._counting: list[int] | None = None  # places, until the next change

    def to_bytes(self) -> bytes:
        self._trimmed()
        head = array("q", [*self._floor, len(self._names)])
        return b"".join([head, self._numbers, b"\n".join(self._names)])

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        history = cls()
        time, post, count = array("q", stored[:24])
        end = 24 + 8 * _WIDTH * count
        history._floor = time, post
        history._numbers.frombytes(stored[24:end])
        history._names = stored[end:].split(b"\n") if count else []
        return history

    @property
    def latest_time(self) -> int | None:
        """None if it holds no post."""
        return self._numbers[-_WIDTH] if self._names else None

    @property
    def closed_until(self) -> int:
        """No post before this time can count any more."""
        return self._floor[0]

    def add(self, entry: Entry) -> None:
        if (entry.time, entry.post) <= self._floor:
            return
        numbers = array("q", cast("tuple[int, ...]", entry[:_WIDTH]))
        names, place = to_json(entry[_WIDTH:]), len(self._names)
        if place and entry.time <= self._numbers[-_WIDTH]:  # most posts are their author's newest
            place = bisect_left(range(place), numbers, key=self._row)
            if self._row(place) == numbers:
                self._names[place] = max(names, self._names[place])
                return
        self._numbers[place * _WIDTH : place * _WIDTH] = numbers
        self._names.insert(place, names)
        self._counting = None
        if len(self._names) > 2.25 * MOST_POSTS:
            self._trimmed()

    def reset(self, until: int) -> None:
        self._raise_floor(until, _LAST_POST)

    def counted(self) -> list[tuple[Entry, float]]:
        """The posts that count, oldest first, each with its weight."""
        return [
            (self._entry(place), weight) for place, weight in zip(*self._weights(), strict=True)
        ]

    def repeats(self) -> int:
        """How many of its posts have the text of another. The first of each text is no repeat."""
        self._trimmed()
        column = self._column(_TEXT)
        texts = [column[place] for place in self._versions() if column[place]]
        return len(texts) - len(set(texts))

    def score(self, people: AccountThresholds, fewest_posts: int = FEWEST_POSTS) -> float | None:
        """None if too few posts count."""
        if len(self._names) < fewest_posts:
            return None
        return self._score(*self._weights(), people, fewest_posts)

    def verdict(self, author: str, people: AccountThresholds) -> AccountVerdict:
        places, weights = self._weights()
        entries, score = list(map(self._entry, places)), self._score(places, weights, people)
        suspect = heapq.nlargest(EXAMPLES, entries, key=lambda entry: (entry.evidence, entry.time))
        return AccountVerdict(
            author=author,
            label=label_of(score, people),
            posts=len(entries),
            flagged_posts=sum([entry.flagged for entry in entries]),
            repeats=self.repeats(),
            score=score,
            threshold=people.threshold,
            examples=[entry.id for entry in suspect],
            profiles=sorted({entry.profile for entry in entries}),
        )

    def _score(
        self,
        places: list[int],
        weights: list[float],
        people: AccountThresholds,
        fewest_posts: int = FEWEST_POSTS,
    ) -> float | None:
        if len(places) < fewest_posts:
            return None
        column = self._column(_EVIDENCE)
        evidence = [column[place] / EVIDENCE_UNIT for place in places]
        return round(Tally.of(evidence, weights).score(people), 3)

    def _weights(self) -> tuple[list[int], list[float]]:
        """Age runs from the third newest post, so that no post or two fade all the others."""
        places, column = self._trimmed(), self._column(_TIME)
        times = [column[place] for place in places]
        timeless = bisect_right(times, NO_TIME)
        fresh = max(timeless, len(times) - FEWEST_POSTS)
        if fresh == timeless:
            return places, [1.0] * len(places)
        since = times[fresh]
        first = bisect_left(times, since - EXPIRY_MS, timeless)
        faded = [math.exp((time - since) * _FADING) for time in times[first:fresh]]
        return places[:timeless] + places[first:], [1.0] * timeless + faded + [1.0] * FEWEST_POSTS

    def _versions(self) -> Sequence[int]:
        """The place of each post's most suspect version."""
        posts, places = self._column(_POST), range(len(self._names))
        if len(set(posts)) == len(posts):
            return places
        least_suspect_first = sorted(places, key=self._column(_EVIDENCE).__getitem__)
        return sorted({posts[place]: place for place in least_suspect_first}.values())

    def _distinct(self) -> list[int]:
        """A text counts once, as its latest post."""
        texts, evidence = self._column(_TEXT), self._column(_EVIDENCE)
        latest = {texts[at]: at for at in self._versions() if evidence[at] != NO_EVIDENCE}
        return sorted(latest.values())

    def _trimmed(self) -> list[int]:
        """Drops what there is no room for, and gives the places of the entries that count."""
        while self._counting is None:
            places = self._distinct()
            if len(places) > MOST_POSTS:
                self._raise_floor(*self._row(places[-MOST_POSTS - 1])[: _POST + 1])
            elif len(self._names) - len(places) > MOST_POSTS:
                spare = sorted(set(range(len(self._names))).difference(places))
                for place in reversed(spare[:-MOST_POSTS]):
                    self._remove(place, place + 1)
            else:
                self._counting = places
        return self._counting

    def _raise_floor(self, time: int, post: int) -> None:
        self._floor = max(self._floor, (time, post))
        above = array("q", [time, post, _LAST_POST, _LAST_POST])
        self._remove(0, bisect_left(range(len(self._names)), above, key=self._row))

    def _column(self, field: int) -> "array[int]":
        return self._numbers[field::_WIDTH]

    def _row(self, place: int) -> "array[int]":
        return self._numbers[place * _WIDTH : (place + 1) * _WIDTH]

    def _entry(self, place: int) -> Entry:
        return Entry._make([*self._row(place), *from_json(self._names[place])])

    def _remove(self, start: int, stop: int) -> None:
        del self._numbers[start * _WIDTH : stop * _WIDTH], self._names[start:stop]
        self._counting = None
