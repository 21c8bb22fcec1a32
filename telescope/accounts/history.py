"""One author's latest posts. The same events in any order leave the same history."""

import hashlib
import heapq
import math
from bisect import bisect_right, insort
from collections.abc import Container
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from operator import itemgetter
from sys import intern
from typing import NamedTuple, Self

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

_HALF_LIFE_MS = HALF_LIFE // timedelta(milliseconds=1)
_EXPIRY_MS = EXPIRY // timedelta(milliseconds=1)


def milliseconds(time: datetime | None) -> int:
    return NO_TIME if time is None else round(time.timestamp() * 1000)


def shortened(name: str) -> str:
    """Bounds the size of a history. Names that differ stay different."""
    if len(name) <= LONGEST_NAME:
        return name
    return f"{name[: LONGEST_NAME - 17]}#{hashlib.sha256(name.encode()).hexdigest()[:16]}"


class Entry(NamedTuple):
    """What a history keeps of a post. `evidence` is None if it gave none, or was deleted."""

    time: int  # in milliseconds
    id: str
    offset: int
    evidence: float | None = None
    flagged: bool = False
    text_digest: str = ""
    profile: str = ""

    @classmethod
    def of(cls, verdict: Verdict) -> Self:
        offset = verdict.source.offset if verdict.source else -1
        place = milliseconds(verdict.time), shortened(verdict.id), max(-1, min(offset, 2**62))
        if verdict.evidence is None:
            return cls(*place)
        return cls(
            *place,
            limited(verdict.evidence),
            verdict.label == "machine",
            shortened(verdict.text_digest or ""),
            intern(shortened(verdict.profile)),
        )

    def withdrawn(self) -> "Entry":
        return Entry(self.time, self.id, self.offset)

    def replaces(self, other: "Entry") -> bool:
        """Of two verdicts of one post, the later stands. In doubt, the less suspect one does."""
        return self._rank() > other._rank()

    def _rank(self) -> tuple[object, ...]:
        doubt = math.inf if self.evidence is None else -self.evidence
        return self.time, self.offset, doubt, not self.flagged, self.text_digest, self.profile


class Counted(NamedTuple):
    """The posts that count, newest first, each with its weight."""

    entries: list[Entry]
    weights: list[float]

    def score(self, people: AccountThresholds) -> float | None:
        if len(self.entries) < FEWEST_POSTS:
            return None
        tally = Tally()
        for entry, weight in zip(self.entries, self.weights, strict=True):
            tally.add(entry.evidence or 0.0, weight)
        return round(tally.score(people), 3)


def label_of(score: float | None, people: AccountThresholds) -> Label:
    return "undecided" if score is None else "machine" if score > people.threshold else "human"


@dataclass(slots=True)
class History:
    """A deleted post keeps its place among the latest, or the result would depend on whether the
    deletion came before or after the post that pushed an older one out."""

    entries: list[Entry] = field(default_factory=list)  # oldest first
    reset_until: int = NO_TIME - 1

    def add(self, entry: Entry) -> None:
        if entry.time <= self.reset_until:
            return
        if entry.id in (ids := list(map(itemgetter(1), self.entries))):
            place = ids.index(entry.id)
            if not entry.replaces(self.entries[place]):
                return
            del self.entries[place]
        insort(self.entries, entry)
        del self.entries[:-MOST_POSTS]

    def withdraw(self, ids: Container[str]) -> None:
        self.entries = [each.withdrawn() if each.id in ids else each for each in self.entries]

    def reset(self, until: int) -> None:
        self.reset_until = max(self.reset_until, until)
        del self.entries[: bisect_right(self.entries, until, key=itemgetter(0))]

    def counted(self) -> Counted:
        """A text counts once, as its latest post. Age is measured from the newest that counts."""
        entries: list[Entry] = []
        weights, texts = [], set()
        for entry in reversed(self.entries):
            if entry.evidence is None or entry.text_digest in texts:
                continue
            age = entries[0].time - entry.time if entries and entry.time != NO_TIME else 0
            if age <= _EXPIRY_MS:
                entries.append(entry)
                weights.append(0.5 ** (age / _HALF_LIFE_MS))
                if entry.text_digest:
                    texts.add(entry.text_digest)
        return Counted(entries, weights)

    def verdict(self, author: str, people: AccountThresholds) -> AccountVerdict:
        counted = self.counted()
        entries, score = counted.entries, counted.score(people)
        suspect = heapq.nlargest(EXAMPLES, entries, key=lambda entry: entry.evidence or 0.0)
        return AccountVerdict(
            author=author,
            label=label_of(score, people),
            posts=len(entries),
            flagged_posts=sum(entry.flagged for entry in entries),
            score=score,
            threshold=people.threshold,
            examples=[entry.id for entry in suspect],
            profiles=sorted({entry.profile for entry in entries}),
        )
