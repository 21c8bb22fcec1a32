"""Spends a day's budget while the day goes on, on what is likely to end among its best."""

import zlib
from bisect import bisect_left
from dataclasses import dataclass
from heapq import nlargest
from operator import itemgetter

from pydantic import TypeAdapter

from telescope.accounts.entry import DAY_MS, NO_TIME, shortened
from telescope.review.formats import Case, Kind, case_id
from telescope.review.shortlist import WAITING_DAYS, Day, LastCases, Shortlist
from telescope.review.suspects import POSTS_TO_READ, Suspect, key_of
from telescope.verdict import SummaryLanguage

# With no day before to go by, reckon as if this share of a day had passed with no suspect.
_HEAD_START = 0.25
# Where suspects outnumber the places, those that wait also gain posts and overtake. So keep this
# many places for each better suspect that is likely to come.
_GROWTH = 4
_SPARE_WAITING = 200  # beyond a day's budget

_SECOND = 1000
_LATE = 600 * _SECOND  # a post this old comes from a backlog
_LONGEST_STEP = 5 * _SECOND  # a longer gap is a restart, and not a quiet stream
_LULL, _CAUGHT_UP, _LONGEST_HOLD = 10 * _SECOND, 45 * _SECOND, 120 * _SECOND


@dataclass
class _Progress:
    """How far the stream has been read. A backlog comes fast and out of order, so while late
    posts keep arriving the queue waits, for two minutes at most, and then ranks them together."""

    newest: int = NO_TIME  # the time of a suspect's post
    arrived: int = NO_TIME  # the same, since the last step
    stepped: int = 0  # by the clock
    quiet: int = _CAUGHT_UP  # since a late post came
    held: int = 0

    def hear(self, time: int) -> None:
        self.newest, self.arrived = max(self.newest, time), max(self.arrived, time)

    def reached(self, now: int) -> int | None:
        """None while it waits."""
        step = min(max(0, now - self.stepped), _LONGEST_STEP)
        self.quiet = 0 if NO_TIME < self.arrived < now - _LATE else self.quiet + step
        self.arrived, self.stepped, self.held = NO_TIME, now, self.held + step
        if self.quiet < _LULL and self.held < _LONGEST_HOLD:
            return None
        self.held, self.quiet = 0, min(self.quiet, _CAUGHT_UP)
        return now if self.quiet == _CAUGHT_UP else self.newest


@dataclass
class _State:
    version: int
    waiting: list[Suspect]
    days: dict[int, Day]
    progress: _Progress
    first_open_day: int  # the budgets of earlier days are forgotten, so they get no more cases


_STATE = TypeAdapter(_State)


class LiveQueue:
    """One of these keeps the budget. Store `to_bytes` and `last_cases` with the cases it gives."""

    def __init__(
        self,
        per_day: int,
        language: SummaryLanguage,
        last_cases: LastCases,
        stored: bytes | None = None,
    ) -> None:
        state = _State(1, [], {}, _Progress(), 0)
        state = _STATE.validate_json(zlib.decompress(stored)) if stored else state
        waiting = {each.key: each for each in state.waiting}
        self._shortlist = Shortlist(last_cases, language, waiting, state.days)
        self._per_day, self._progress = per_day, state.progress
        self._first_open_day = state.first_open_day

    def to_bytes(self) -> bytes:
        """Its size follows the budget, and not the stream."""
        most = self._per_day * max(1, len(self._open_days())) + _SPARE_WAITING
        self._shortlist.keep_best(most)
        for number, day in self._shortlist.days.items():
            kept = _GROWTH * self._per_day if number + 1 >= max(self._shortlist.days) else 0
            day.scores = dict(nlargest(kept, day.scores.items(), key=itemgetter(1)))
        waiting = self._shortlist.waiting.values()
        brief = [each._replace(posts=each.posts[:POSTS_TO_READ]) for each in waiting]
        state = _State(1, brief, self._shortlist.days, self._progress, self._first_open_day)
        return zlib.compress(_STATE.dump_json(state), 1)

    @property
    def waiting(self) -> int:
        return len(self._shortlist.waiting)

    def spent(self, now: int) -> int:
        return self._shortlist.days.get(now // DAY_MS, Day()).cases

    def offer(self, suspect: Suspect, now: int) -> None:
        """It belongs to the day of its latest post, or to today if that has no time."""
        if not NO_TIME < suspect.time <= now:
            suspect = suspect._replace(time=now)
        if suspect.time // DAY_MS >= self._first_open_day:
            self._progress.hear(suspect.time)
            self._shortlist.offer(suspect)

    def withdraw(self, kind: Kind, name: str) -> None:
        """It is no longer suspect, or was cleared or deleted."""
        self._shortlist.withdraw(kind, name)

    def erase(self, author: str) -> list[str]:
        """Forgets the name. Returns the ids of the author's cases, which hold it too."""
        self.withdraw("account", author)
        last = self._shortlist.last_case(key_of("account", author))
        return [case_id(day, "account", shortened(author)) for day in last.days] if last else []

    def release(self, now: int) -> list[Case]:
        """The cases that are due. Call it every second or so, with the clock in milliseconds."""
        reached = self._progress.reached(now)
        if reached is None or not self._shortlist.days:
            return []
        cases = [case for day in self._open_days() for case in self._due(day, reached)]
        self._shortlist.expire(newest := max(self._shortlist.days))
        self._first_open_day = newest - WAITING_DAYS
        return cases

    def _open_days(self) -> list[int]:
        days = self._shortlist.days
        return sorted(day for day in days if days[day].cases < self._per_day)

    def _due(self, day: int, reached: int) -> list[Case]:
        """The best goes out if the budget also holds the better ones that are likely to come."""
        today, yesterday = self._shortlist.days[day], self._shortlist.days.get(day - 1)
        passed = min(max(0, reached / DAY_MS - day), 1)
        # What is left of the day, against the time in which the known cases came.
        ahead = (1 - passed) / (passed + (1 if yesterday else _HEAD_START))
        scores = sorted([*today.scores.values(), *(yesterday.scores.values() if yesterday else ())])
        ranked = self._shortlist.ranked(day)
        if today.cases + len(ranked) + len(scores) * ahead > self._per_day:
            ahead *= _GROWTH
        cases = []
        for suspect in ranked:
            as_good = max(1, len(scores) - bisect_left(scores, suspect.score))
            is_very_first = not today.cases and not yesterday
            if today.cases + 1 + round(as_good * ahead) > self._per_day and not is_very_first:
                break
            cases.append(self._shortlist.take(suspect, day))
        return cases
