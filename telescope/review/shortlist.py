"""Who waits for a place in the queue, and who has had one. A file and a stream share it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import NormalDist
from typing import Any, NamedTuple, Protocol

from telescope.accounts.entry import DAY_MS
from telescope.review.formats import Case, Kind, case_id, date_of
from telescope.review.summaries import suspect_summary
from telescope.review.suspects import FLAG_EVIDENCE, POSTS_TO_READ, Suspect, key_of
from telescope.verdict import SummaryLanguage

WAITING_DAYS = 7  # after its latest post

# An account comes again with this many new suspect posts,
_FEWEST_NEW_POSTS = 15
# if they are so many times those that it had then, or if that was long ago.
_TIMES_AS_MANY = 4
_LONG_AGO_DAYS = 30
# Of a day's cases of single posts, about half and this many more may be expected to be people's.
_SPARE_FALSE_POSTS = 2


class LastCase(NamedTuple):
    days: Sequence[int]  # of all its cases
    until: int  # the time of its latest post then
    suspect_posts: int
    human_evidence: float | None  # that of its posts which a moderator decided as human


class LastCases(Protocol):
    """A dict, or a store that keeps each `LastCase` as a JSON list."""

    def get(self, key: str, /) -> Sequence[Any] | None: ...

    def __setitem__(self, key: str, value: Any, /) -> None: ...


@dataclass
class Day:
    cases: int = 0
    post_cases: int = 0
    flags: int = 0  # flagged posts with no author
    scores: dict[str, float] = field(default_factory=dict)  # of its new suspects, by key


@dataclass
class Shortlist:
    last_cases: LastCases
    language: SummaryLanguage = "en"
    waiting: dict[str, Suspect] = field(default_factory=dict)
    days: dict[int, Day] = field(default_factory=dict)

    def offer(self, suspect: Suspect) -> None:
        """It takes the place of what the same account offered before."""
        key, day = suspect.key, self.days.setdefault(suspect.time // DAY_MS, Day())
        if key in day.scores:  # though it may be a case by now
            day.scores[key] = suspect.score
        if last := self.last_case(key):
            if not (again := _with_new_evidence(suspect, last)):
                return
            suspect = again
        elif suspect.kind == "post":
            if key in self.waiting:  # an edit: a post counts by its most suspect version
                suspect = max(suspect, self.waiting[key], key=lambda each: each.score)
            else:
                day.flags += 1
        self.waiting[key], day.scores[key] = suspect, suspect.score

    def withdraw(self, kind: Kind, name: str) -> None:
        self.waiting.pop(key_of(kind, name), None)

    def last_case(self, key: str) -> LastCase | None:
        return LastCase(*stored) if (stored := self.last_cases.get(key)) else None

    def ranked(self, day: int) -> list[Suspect]:
        """What may be a case of that day, the best first."""
        posts: list[Suspect] = []
        others: list[Suspect] = []
        for suspect in self.waiting.values():
            if _is_current(suspect, day) and suspect.time // DAY_MS <= day:
                (posts if suspect.kind == "post" else others).append(suspect)
        posts.sort(key=_rank)
        return sorted(others + _beyond_chance(posts, self.days.get(day, Day())), key=_rank)

    def take(self, suspect: Suspect, day: int, human_evidence: float | None = None) -> Case:
        """Gives it the day's next place. Later posts must pass `human_evidence` to count as new."""
        key, taken = suspect.key, self.days.setdefault(day, Day())
        del self.waiting[key]
        taken.cases += 1
        taken.post_cases += suspect.kind == "post"
        earlier = last.days if (last := self.last_case(key)) else []
        self.last_cases[key] = LastCase(
            [*earlier, day], suspect.time, suspect.suspect_posts, human_evidence
        )
        to_read = POSTS_TO_READ if suspect.kind == "account" else None
        return Case(
            id=case_id(day, suspect.kind, suspect.name),
            day=date_of(day),
            rank=taken.cases,
            kind=suspect.kind,
            author=suspect.name if suspect.kind == "account" else None,
            posts=[post.id for post in suspect.posts[:to_read]],
            score=suspect.score,
            chance=None,
            summary=suspect_summary(suspect, bool(earlier), self.language),
        )

    def expire(self, day: int) -> None:
        """Forgets what is too old for that day's queue."""
        self.days = {each: kept for each, kept in self.days.items() if day - each <= WAITING_DAYS}
        self.waiting = {key: each for key, each in self.waiting.items() if _is_current(each, day)}

    def keep_best(self, most: int) -> None:
        if len(self.waiting) > most:
            best = sorted(self.waiting.values(), key=_rank)[:most]
            self.waiting = {each.key: each for each in best}


def _is_current(suspect: Suspect, day: int) -> bool:
    """A post belongs to its own day: yesterday's weaker flags must not fill a quiet one."""
    return day - suspect.time // DAY_MS <= (0 if suspect.kind == "post" else WAITING_DAYS)


def _rank(suspect: Suspect) -> tuple[object, ...]:
    return -suspect.score, suspect.time, suspect.kind, suspect.name


def _with_new_evidence(suspect: Suspect, last: LastCase) -> Suspect | None:
    """With only its new posts to read. None unless they are many."""
    if suspect.kind != "account":
        return None
    new = [post for post in suspect.posts if post.time > last.until]
    if last.human_evidence is not None:  # that is how this person writes
        new = [post for post in new if post.evidence > last.human_evidence]
    is_long_ago = suspect.time // DAY_MS - last.days[-1] >= _LONG_AGO_DAYS
    needed = max(_FEWEST_NEW_POSTS, 0 if is_long_ago else _TIMES_AS_MANY * last.suspect_posts)
    return suspect._replace(posts=new) if len(new) >= needed else None


def _beyond_chance(posts: list[Suspect], day: Day) -> list[Suspect]:
    """A busy day has many flags even if people wrote every post. As Benjamini and Hochberg do,
    keep the longest head of the ranking that people alone would not explain."""
    above = NormalDist().cdf
    for count in range(len(posts), 0, -1):
        by_people = day.flags * min(1, above(-posts[count - 1].score) / above(-FLAG_EVIDENCE))
        if by_people <= (day.post_cases + count) / 2 + _SPARE_FALSE_POSTS:
            return posts[:count]
    return []
