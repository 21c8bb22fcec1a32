"""One author's latest posts. The same events in any order leave the same history."""

import hashlib
import heapq
import math
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Container
from datetime import datetime, timedelta
from typing import NamedTuple, Self, cast

from pydantic_core import from_json, to_json

from telescope.accounts.formats import AccountVerdict
from telescope.accounts.score import FEWEST_POSTS, Tally, limited
from telescope.profiles.thresholds import AccountThresholds
from telescope.verdict import Label, Verdict

MOST_POSTS = 200
HALF_LIFE = timedelta(days=30)
EXPIRY = timedelta(days=180)
EXAMPLES = 3
LONGEST_NAME = 256
NO_TIME = -(2**62)  # before every time
EVIDENCE_UNIT = 10_000

_FADING = math.log(2) / (HALF_LIFE / timedelta(milliseconds=1))
_EXPIRY_MS = EXPIRY // timedelta(milliseconds=1)
# The numbers of an entry, in the order of its fields.
_TIME, _POST, _OFFSET, _TEXT, _EVIDENCE, _FLAGGED = range(_WIDTH := 6)


def milliseconds(time: datetime | None) -> int:
    return NO_TIME if time is None else round(time.timestamp() * 1000)


def digest(name: str) -> int:
    """Never 0. Stored histories hold these, so it must not change."""
    return int.from_bytes(hashlib.sha256(name.encode()).digest()[:8], signed=True) | 1


def shortened(name: str) -> str:
    """Bounds the size of a history. Names that differ stay different."""
    if len(name) <= LONGEST_NAME:
        return name
    return f"{name[: LONGEST_NAME - 17]}#{digest(name) % 2**64:016x}"


class Entry(NamedTuple):
    """What a history keeps of a post. `text` is 0 if it gave no evidence, or was deleted."""

    time: int  # in milliseconds
    post: int  # the digest of its id
    offset: int
    text: int = 0  # a digest
    evidence: int = 0  # in 1 / EVIDENCE_UNIT
    flagged: int = 0
    id: str = ""
    profile: str = ""

    @classmethod
    def of(cls, verdict: Verdict) -> Self:
        time, post = milliseconds(verdict.time), digest(verdict.id)
        offset = max(-1, min(verdict.source.offset, 2**62)) if verdict.source else -1
        if verdict.evidence is None:
            return cls(time, post, offset)
        return cls(
            time,
            post,
            offset,
            digest(verdict.text_digest) if verdict.text_digest else post,
            round(limited(verdict.evidence) * EVIDENCE_UNIT),
            int(verdict.label == "machine"),
            shortened(verdict.id),
            shortened(verdict.profile),
        )

    def withdrawn(self) -> "Entry":
        return Entry(self.time, self.post, self.offset)

    def replaces(self, other: "Entry") -> bool:
        """Of two verdicts of one post, the later stands. In doubt, the less suspect one does."""
        return self._rank() > other._rank()

    def _rank(self) -> tuple[object, ...]:
        return self.time, self.offset, not self.text, -self.evidence, -self.flagged, self


def label_of(score: float | None, people: AccountThresholds) -> Label:
    return "undecided" if score is None else "machine" if score > people.threshold else "human"


class History:
    """Entries, oldest first, packed: a stream loads and stores a history for every post.

    A deleted post keeps its place among the latest. Otherwise the result would depend on whether
    its deletion came before or after the post that pushed an older one out.
    """

    __slots__ = ("_names", "_numbers", "reset_until")

    def __init__(self) -> None:
        self._numbers = array("q")
        self._names: list[bytes] = []  # each entry's id and profile, as JSON
        self.reset_until = NO_TIME - 1

    def to_bytes(self) -> bytes:
        head = array("q", [self.reset_until, len(self._names)])
        return b"".join([head, self._numbers, b"\n".join(self._names)])

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        history = cls()
        history.reset_until, count = array("q", stored[:16])
        end = 16 + 8 * _WIDTH * count
        history._numbers.frombytes(stored[16:end])
        history._names = stored[end:].split(b"\n") if count else []
        return history

    @property
    def latest_time(self) -> int | None:
        """None if it holds no post."""
        return self._numbers[-_WIDTH] if self._names else None

    def add(self, entry: Entry) -> None:
        if entry.time <= self.reset_until:
            return
        if entry.post in (posts := self._column(_POST)):
            place = posts.index(entry.post)
            if not entry.replaces(self._entry(place)):
                return
            self._remove(place, place + 1)
            del posts[place]
        place = len(posts)
        if place and entry.time <= self._numbers[-_WIDTH]:  # most posts are their author's newest
            times = self._column(_TIME)
            same_time = bisect_left(times, entry.time), bisect_right(times, entry.time)
            place = bisect_left(posts, entry.post, *same_time)
        self._insert(place, entry)
        if len(self._names) > MOST_POSTS:
            self._remove(0, 1)

    def withdraw(self, posts: Container[int]) -> None:
        """`posts` are the digests of deleted posts' ids."""
        for place, post in enumerate(self._column(_POST)):
            if post in posts:
                entry = self._entry(place).withdrawn()
                self._remove(place, place + 1)
                self._insert(place, entry)

    def reset(self, until: int) -> None:
        self.reset_until = max(self.reset_until, until)
        self._remove(0, bisect_right(self._column(_TIME), until))

    def counted(self) -> list[tuple[Entry, float]]:
        """The posts that count, oldest first, each with its weight."""
        return [
            (self._entry(place), weight) for place, weight in zip(*self._weights(), strict=True)
        ]

    def score(self, people: AccountThresholds) -> float | None:
        """None if too few posts count."""
        return None if len(self._names) < FEWEST_POSTS else self._score(*self._weights(), people)

    def _score(
        self, places: list[int], weights: list[float], people: AccountThresholds
    ) -> float | None:
        if len(places) < FEWEST_POSTS:
            return None
        column = self._column(_EVIDENCE)
        evidence = [column[place] / EVIDENCE_UNIT for place in places]
        return round(Tally.of(evidence, weights).score(people), 3)

    def verdict(self, author: str, people: AccountThresholds) -> AccountVerdict:
        places, weights = self._weights()
        entries, score = list(map(self._entry, places)), self._score(places, weights, people)
        suspect = heapq.nlargest(EXAMPLES, entries, key=lambda entry: (entry.evidence, entry.time))
        return AccountVerdict(
            author=author,
            label=label_of(score, people),
            posts=len(entries),
            flagged_posts=sum([entry.flagged for entry in entries]),
            score=score,
            threshold=people.threshold,
            examples=[entry.id for entry in suspect],
            profiles=sorted({entry.profile for entry in entries}),
        )

    def _weights(self) -> tuple[list[int], list[float]]:
        """A text counts once, as its latest post. Age is measured from the newest that counts."""
        latest = dict(zip(self._column(_TEXT), range(len(self._names)), strict=True))
        latest.pop(0, None)
        if not (places := sorted(latest.values())):
            return [], []
        times = self._column(_TIME)
        newest = times[places[-1]]
        timeless = places[: bisect_right(places, NO_TIME, key=times.__getitem__)]
        first = bisect_left(places, newest - _EXPIRY_MS, len(timeless), key=times.__getitem__)
        weights = [math.exp((times[place] - newest) * _FADING) for place in places[first:]]
        return timeless + places[first:], [1.0] * len(timeless) + weights

    def _column(self, field: int) -> "array[int]":
        return self._numbers[field::_WIDTH]

    def _entry(self, place: int) -> Entry:
        numbers = self._numbers[place * _WIDTH : (place + 1) * _WIDTH]
        return Entry._make([*numbers, *from_json(self._names[place])])

    def _insert(self, place: int, entry: Entry) -> None:
        numbers = cast("tuple[int, ...]", entry[:_WIDTH])
        self._numbers[place * _WIDTH : place * _WIDTH] = array("q", numbers)
        self._names.insert(place, to_json(entry[_WIDTH:]))

    def _remove(self, start: int, stop: int) -> None:
        del self._numbers[start * _WIDTH : stop * _WIDTH], self._names[start:stop]
