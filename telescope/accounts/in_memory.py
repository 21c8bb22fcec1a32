"""Every author's history, in memory: for a file of verdicts, and for the plugin."""

import math
import os
import time
from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from typing import Self

from telescope.accounts.entry import NO_TIME, Entry, milliseconds, shortened
from telescope.accounts.formats import AccountReset, AccountVerdict, Event
from telescope.accounts.history import EXPIRY_MS, History
from telescope.accounts.score import CAUTIOUS
from telescope.profiles.profile import Profile
from telescope.profiles.thresholds import AccountThresholds
from telescope.verdict import Verdict


def account_thresholds(profile: Profile) -> AccountThresholds:
    return (profile.thresholds and profile.thresholds.accounts) or CAUTIOUS


class Accounts:
    """Takes verdicts in any order, and judges their authors. Use it from one thread at a time."""

    def __init__(self, thresholds: AccountThresholds = CAUTIOUS) -> None:
        self.thresholds = thresholds
        self._histories: dict[str, History] = defaultdict(History)
        self._erased: set[str] = set()

    @classmethod
    def load(cls, profile: str | os.PathLike[str] = "default") -> Self:
        """With the account thresholds of a built-in profile or a folder. It loads no model."""
        return cls(account_thresholds(Profile.load(profile)))

    def add(self, events: Iterable[Event]) -> None:
        """Give every verdict, not only the flagged ones. One with no author is passed over.

        So is a deletion: otherwise removing a bot's posts would clear the bot.
        """
        for event in events:
            if isinstance(event, Verdict) and event.author:
                entry = Entry.of(event, now=time.time_ns() // 1_000_000)
                self._histories[shortened(event.author)].add(entry)
            elif isinstance(event, AccountReset) and (author := shortened(event.author)):
                self._histories[author].reset(milliseconds(event.until))
                if event.reset == "erase":
                    self._erased.add(author)

    def history(self, author: str) -> History:
        return self._histories.get(shortened(author)) or History()

    def verdict(self, author: str) -> AccountVerdict:
        """An author who is not known is `undecided`."""
        return self.history(author).verdict(shortened(author), self.thresholds)

    def ranked(self) -> list[AccountVerdict]:
        """The most suspect first. The undecided come last, led by those who repeat themselves."""
        return list(map(self.verdict, self.ranked_authors()))

    def ranked_authors(self) -> list[str]:
        """In the order of `ranked`, whose verdicts take far more memory."""

        def rank(author: str) -> tuple[float, int, str]:
            history = self._histories[author]
            score = history.score(self.thresholds)
            return (math.inf, -history.repeats(), author) if score is None else (-score, 0, author)

        listed = (
            author
            for author, history in self._histories.items()
            if history.latest_time is not None or author not in self._erased
        )
        return sorted(listed, key=rank)

    def expire(self, now: datetime) -> None:
        """Forgets the authors who have been idle for 180 days. Without times, nobody is idle."""
        oldest = milliseconds(now) - EXPIRY_MS
        for author, history in list(self._histories.items()):
            latest = history.closed_until if history.latest_time is None else history.latest_time
            if NO_TIME < latest < oldest:
                del self._histories[author]
                self._erased.discard(author)
