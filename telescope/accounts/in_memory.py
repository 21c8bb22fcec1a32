"""Every author's history, in memory: for a file of verdicts, and for the plugin."""

import math
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Self

from telescope.accounts.formats import AccountVerdict, Event
from telescope.accounts.history import (
    EXPIRY,
    NO_TIME,
    Entry,
    History,
    digest,
    milliseconds,
    shortened,
)
from telescope.accounts.score import CAUTIOUS
from telescope.profiles.profile import Profile
from telescope.profiles.thresholds import AccountThresholds
from telescope.verdict import Deletion, Verdict


def account_thresholds(profile: Profile) -> AccountThresholds:
    return (profile.thresholds and profile.thresholds.accounts) or CAUTIOUS


class Accounts:
    """Takes verdicts in any order, and judges their authors. Use it from one thread at a time."""

    def __init__(self, thresholds: AccountThresholds = CAUTIOUS) -> None:
        self.thresholds = thresholds
        self._histories: dict[str, History] = defaultdict(History)
        self._erased: set[str] = set()
        self._deleted: dict[int, int] = {}  # by post: the newest time seen when it was deleted
        self._newest = NO_TIME

    @classmethod
    def load(cls, profile: str | os.PathLike[str] = "default") -> Self:
        """With the account thresholds of a built-in profile or a folder. It loads no model."""
        return cls(account_thresholds(Profile.load(profile)))

    def add(self, events: Iterable[Event]) -> None:
        """Give every verdict, not only the flagged ones. One with no author is passed over."""
        for event in events:
            if isinstance(event, Verdict):
                if event.author:
                    self._histories[shortened(event.author)].add(entry := Entry.of(event))
                    self._newest = max(self._newest, entry.time)
            elif isinstance(event, Deletion):
                self._deleted[digest(event.id)] = self._newest
            elif author := shortened(event.author):
                self._histories[author].reset(milliseconds(event.until))
                if event.reset == "erase":
                    self._erased.add(author)

    def history(self, author: str) -> History:
        history = self._histories.get(shortened(author)) or History()
        if self._deleted:
            history.withdraw(self._deleted)
        return history

    def verdict(self, author: str) -> AccountVerdict:
        """An author who is not known is `undecided`."""
        return self.history(author).verdict(shortened(author), self.thresholds)

    def ranked(self) -> Iterator[AccountVerdict]:
        """The most suspect first, and the undecided last."""

        def rank(author: str) -> float:
            score = self.history(author).score(self.thresholds)
            return math.inf if score is None else -score

        authors = sorted(
            author
            for author, history in self._histories.items()
            if history.latest_time is not None or author not in self._erased
        )
        return map(self.verdict, sorted(authors, key=rank))

    def expire(self, now: datetime) -> None:
        """Forgets the authors who have been idle for 180 days. Without times, nobody is idle."""
        oldest = milliseconds(now - EXPIRY)
        for author in list(self._histories):
            history = self.history(author)  # applies the deletions, before they are forgotten
            if NO_TIME < max(history.latest_time or NO_TIME, history.reset_until) < oldest:
                del self._histories[author]
                self._erased.discard(author)
        self._deleted = {
            post: at for post, at in self._deleted.items() if not NO_TIME < at < oldest
        }
