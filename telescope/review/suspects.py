"""What may become a case: an account, a post with no author, or a campaign."""

import math
from collections.abc import Sequence
from statistics import NormalDist
from typing import Any, NamedTuple, Self

from telescope.accounts.entry import (
    EVIDENCE_UNIT,
    NO_TIME,
    Entry,
    author_key,
    milliseconds,
    shortened,
)
from telescope.accounts.history import History
from telescope.accounts.score import EVIDENCE_LIMIT, FEWEST_POSTS, Tally
from telescope.campaigns.formats import Campaign
from telescope.profiles.thresholds import AccountThresholds
from telescope.review.formats import Kind
from telescope.verdict import Verdict

POSTS_TO_READ = 5  # of an account
FLAG_EVIDENCE = 2.5  # about what flags a post, under default settings

_WORTH_READING = 1.0  # a post's evidence, above that of people
# The threshold of accounts is set for three posts or more. With fewer, one must have this evidence.
_PLAIN_EVIDENCE = 3.5


class SuspectPost(NamedTuple):
    id: str
    time: int
    evidence: float


class Suspect(NamedTuple):
    """Its score is in standard deviations above people, so that all kinds rank together."""

    kind: Kind
    name: str  # an author, or the id of a post or a campaign
    time: int  # of its latest post, in milliseconds
    score: float
    posts: Sequence[SuspectPost]  # those worth reading, the most suspect first
    suspect_posts: int = 1  # how many it has, read or not
    counted: int = 1  # the posts of an account, or the accounts of a campaign

    @classmethod
    def from_json(cls, values: Sequence[Any]) -> Self:
        suspect = cls(*values)
        return suspect._replace(posts=[SuspectPost(*post) for post in suspect.posts])

    @property
    def key(self) -> str:
        return key_of(self.kind, self.name)


def key_of(kind: Kind, name: str) -> str:
    """A digest, so that what is remembered of a case holds no name."""
    return f"{kind}:{author_key(name)}"


def suspect_account(author: str, history: History, people: AccountThresholds) -> Suspect | None:
    """None unless its posts pass the threshold of accounts."""
    score = history.score(people, fewest_posts=1)
    if score is None or score <= people.threshold:
        return None
    entries, weights = zip(*history.counted(), strict=True)
    posts = [SuspectPost(each.id, each.time, each.evidence / EVIDENCE_UNIT) for each in entries]
    # The account's score may only count the posts that stand out. Their strength must rank too.
    by_mean = Tally.of([post.evidence for post in posts], weights).score_of_mean(people)
    score = round((score + by_mean) / 2, 3)
    posts.sort(key=lambda post: (post.evidence, post.time), reverse=True)
    if len(posts) < FEWEST_POSTS and posts[0].evidence < _PLAIN_EVIDENCE:
        return None
    posts = [post for post in posts if post.evidence > people.mean + _WORTH_READING] or posts[:1]
    return Suspect("account", author, entries[-1].time, score, posts, len(posts), len(entries))


def suspect_post(verdict: Verdict, now: int) -> Suspect | None:
    """For a post with no author. None unless it was flagged."""
    if verdict.label != "machine":
        return None
    evidence = verdict.evidence
    if evidence is None:  # it is too short to give any
        rarity = verdict.p_value or 1.0
        evidence = -NormalDist().inv_cdf(rarity) if 0 < rarity < 1 else FLAG_EVIDENCE
    # One post must not outrank an account of several, so past the limit evidence only breaks ties.
    score = min(evidence, EVIDENCE_LIMIT) + math.tanh(max(0, evidence - EVIDENCE_LIMIT) / 10) / 2
    post = SuspectPost(shortened(verdict.id), Entry.of(verdict, now).time, evidence)
    return Suspect("post", post.id, post.time, round(score, 3), [post])


def suspect_campaign(campaign: Campaign) -> Suspect | None:
    """None unless it looks generated: people also copy a text, and talk of one thing."""
    if campaign.label != "machine":
        return None
    time, score = milliseconds(campaign.last) if campaign.last else NO_TIME, campaign.score or 0.0
    posts = [SuspectPost(shortened(post), time, score) for post in campaign.posts]
    return Suspect("campaign", campaign.id, time, score, posts, len(posts), len(campaign.authors))
