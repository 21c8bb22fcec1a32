"""Each day's queue, from verdicts in any order."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, date, datetime
from io import BytesIO
from statistics import fmean
from typing import Any

from pydantic_core import from_json, to_json

from telescope.accounts.entry import DAY_MS, EVIDENCE_UNIT, NO_TIME, Entry, milliseconds, shortened
from telescope.accounts.formats import Event
from telescope.accounts.history import History
from telescope.accounts.score import may_pass
from telescope.campaigns.formats import Campaign
from telescope.profiles.thresholds import AccountThresholds
from telescope.review.audit import DEFAULT_SHARE, Drawable, audit_cases, audit_places
from telescope.review.formats import Case, Decision, date_of
from telescope.review.shortlist import WAITING_DAYS, Shortlist
from telescope.review.suspects import (
    Suspect,
    SuspectPost,
    suspect_account,
    suspect_campaign,
    suspect_post,
)
from telescope.verdict import Deletion, SummaryLanguage, Verdict

_NO_DAY = NO_TIME // DAY_MS


class Review:
    """Add every event, and then ask for the cases, once."""

    def __init__(
        self,
        per_day: int,
        *,
        audit: float = DEFAULT_SHARE,
        decisions: Mapping[str, Decision] | None = None,
        campaigns: Iterable[Campaign] = (),
        language: SummaryLanguage = "en",
    ) -> None:
        self._per_day, self._audit_places = per_day, audit * per_day
        self._decisions = decisions or {}
        self._shortlist = Shortlist({}, language)
        self._now = milliseconds(datetime.now(UTC))
        # A line of JSON for each post: a million whole verdicts would take gigabytes.
        self._posts: dict[int, BytesIO] = defaultdict(BytesIO)
        self._suspects: dict[int, list[Suspect]] = defaultdict(list)
        self._peaks: dict[str, tuple[int, int]] = {}  # by author: highest evidence, and posts
        self._histories: dict[str, History] = {}
        self._withdrawn: set[str] = set()  # posts that nobody is given to read
        self._reset_until: dict[str, int] = {}
        self.authors: dict[str, str | None] = {}  # of the posts of campaigns
        self.has_decided_post = False
        for campaign in filter(None, map(suspect_campaign, campaigns)):
            self._suspects[campaign.time // DAY_MS].append(campaign)
            self.authors |= dict.fromkeys(post.id for post in campaign.posts)

    def add(self, events: Iterable[Event]) -> None:
        """Give every verdict, not only the flagged ones."""
        for event in events:
            if isinstance(event, Verdict):
                self._add_verdict(event)
            elif isinstance(event, Deletion):
                self._withdrawn.add(shortened(event.id))
            else:
                author, until = shortened(event.author), milliseconds(event.until)
                self._reset_until[author] = max(until, self._reset_until.get(author, until))

    @property
    def days(self) -> list[date]:
        """Those that have a queue, though it may be empty."""
        return list(map(date_of, self._days()))

    def cases(self, people: AccountThresholds) -> Iterator[Case]:
        """Day by day, the best first. No day sees a later post.

        Posts with no time join the last day, or today if no post has a time.
        """
        # Most authors could never be a case, and need no history.
        while self._peaks:
            author, (highest, posts) = self._peaks.popitem()
            if may_pass(highest / EVIDENCE_UNIT, posts, people):
                self._histories[author] = History()
        days = self._days()
        for day in days:
            is_last = day == days[-1]
            drawable = self._offer(day, [day, _NO_DAY] if is_last else [day], people)
            yield from self._ranked_cases(day, drawable, is_last)
            yield from audit_cases(day, self._audit_places, drawable, self._shortlist.language)
            self._shortlist.expire(day + 1)
            self._shortlist.keep_best(WAITING_DAYS * self._per_day)

    def _days(self) -> list[int]:
        return sorted({*self._posts, *self._suspects} - {_NO_DAY}) or [self._now // DAY_MS]

    def _add_verdict(self, verdict: Verdict) -> None:
        entry, post = Entry.of(verdict, self._now), shortened(verdict.id)
        author = shortened(verdict.author) if verdict.author else None
        if self._decisions and not self.has_decided_post:
            self.has_decided_post = post in self._decisions
        self._withdrawn.discard(post)  # it was restored
        lines = self._posts[entry.time // DAY_MS]
        if verdict.label != "undecided":
            lines.write(to_json([post, author, verdict.evidence, entry]) + b"\n")
        if author:
            highest, posts = self._peaks.get(author, (entry.evidence, 0))
            self._peaks[author] = max(highest, entry.evidence), posts + 1
        if post in self.authors:
            self.authors[post] = author
        elif not author:
            self._suspects[entry.time // DAY_MS] += filter(None, [suspect_post(verdict, self._now)])

    def _offer(self, day: int, stored: list[int], people: AccountThresholds) -> dict[str, Drawable]:
        """Puts the day's suspects on the shortlist. Returns the posts that an audit may draw."""
        drawable: dict[str, Drawable] = {}
        authors: set[str] = set()
        for post, author, evidence, entry in self._read(stored):
            if author in self._reset_until and Entry._make(entry).time <= self._reset_until[author]:
                self._withdrawn.add(post)
            elif post not in self.authors:  # or else its campaign stands for it
                if self._audit_places and post not in self._withdrawn:
                    drawable[post] = author, evidence
                if author in self._histories and not self._passed_audit(post):
                    self._histories[author].add(Entry._make(entry))
                    authors.add(author)
        suspects = [each for number in stored for each in self._suspects.pop(number, [])]
        for author in authors:
            self._shortlist.withdraw("account", author)
            suspects += filter(None, [suspect_account(author, self._histories[author], people)])
        for suspect in suspects:
            if suspect.time == NO_TIME:
                suspect = suspect._replace(time=day * DAY_MS)
            # Removing a bot's posts does not clear it.
            if suspect.kind == "account" or self._standing(suspect):
                self._shortlist.offer(suspect)
        return drawable

    def _read(self, days: list[int]) -> Iterator[list[Any]]:
        for day in days:
            with self._posts.pop(day, BytesIO()) as lines:
                lines.seek(0)
                yield from map(from_json, lines)

    def _ranked_cases(
        self, day: int, drawable: dict[str, Drawable], is_last: bool
    ) -> Iterator[Case]:
        """A case that was decided as human is not shown. On a past day it keeps its place:
        another that took it would count as seen, though no moderator goes back to that day."""
        places = self._per_day - audit_places(day, self._audit_places)
        shown = 0
        for suspect in self._shortlist.ranked(day):
            if not places:
                break
            human_evidence = self._human_evidence(suspect)
            to_read = suspect._replace(posts=self._standing(suspect) or suspect.posts)
            case = self._shortlist.take(to_read, day, human_evidence)
            for post in case.posts:
                drawable.pop(post, None)
            if human_evidence is None:
                yield case.model_copy(update={"rank": (shown := shown + 1)})
            places -= human_evidence is None or not is_last

    def _standing(self, suspect: Suspect) -> list[SuspectPost]:
        return [post for post in suspect.posts if post.id not in self._withdrawn]

    def _human_evidence(self, suspect: Suspect) -> float | None:
        """That of its decided posts, if they are all human. A campaign's must all be decided."""
        decided = [(post, each) for post in suspect.posts if (each := self._decisions.get(post.id))]
        needed = len(suspect.posts) if suspect.kind == "campaign" else 1
        if len(decided) < needed or any(each.truth == "machine" for _, each in decided):
            return None
        return fmean(post.evidence for post, _ in decided)

    def _passed_audit(self, post: str) -> bool:
        """Such a post is no evidence. It was not chosen as suspect, so it clears no account."""
        decision = self._decisions.get(post)
        return decision is not None and decision.kind == "audit" and decision.truth == "human"
