"""Finds the campaigns among some posts: first the copies, then the rest by meaning and evidence."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from telescope.campaigns.copies import Copies
from telescope.campaigns.formats import Campaign, CampaignLabel
from telescope.campaigns.score import FEWEST_ACCOUNTS, FEWEST_SUSPECTS, SUSPECT, campaign_thresholds
from telescope.campaigns.summary import SUMMARIES
from telescope.detector import checked_posts
from telescope.errors import UserError
from telescope.post import Markup, Post
from telescope.profiles.profile import built_in_that_gave
from telescope.profiles.thresholds import AccountThresholds
from telescope.text.markup import shown_text
from telescope.verdict import SummaryLanguage, Verdict

if TYPE_CHECKING:
    from telescope.campaigns.linkage import Vectors

DEFAULT_SPAN = timedelta(hours=24)

_NO_TIME = -1e15  # so posts with no time are near one another, and far from all the rest
_MOSTLY = 0.9
_RANKS: dict[CampaignLabel, int] = {"machine": 0, "copied": 1, "human": 2}

Judge = Callable[[list[Post]], Iterable[Verdict]]
Embedder = Callable[[Sequence[str]], "Vectors"]  # gives each text a vector of length 1


@dataclass(slots=True)
class _Member:
    post: Post
    seconds: float
    words: str  # the author's own
    text: int  # shared with its copies
    evidence: float | None = None


class _Found(NamedTuple):
    label: CampaignLabel
    members: list[_Member]
    score: float | None


def find_campaigns(
    posts: Iterable[Post],
    verdicts: Iterable[Verdict] | Judge,
    *,
    span: timedelta = DEFAULT_SPAN,
    human: bool = False,
    thresholds: AccountThresholds | None = None,
    markup: Markup = "auto",
    summary_language: SummaryLanguage = "en",
    embed: Embedder | None = None,
) -> list[Campaign]:
    """The groups of five accounts or more that post alike within `span`, the most suspect first.

    `verdicts` are joined to the posts by id. A function such as `Detector.detect` may stand in,
    and is spared the copies. `human` adds the groups of people. `thresholds` are by default those
    of the built-in profile that gave the verdicts, or else cautious ones. A post with no author is
    passed over, and one whose id comes again is replaced.
    """
    if span <= timedelta():
        raise UserError("The span of a campaign must be longer than 0.")
    seconds = span.total_seconds()
    members = list(_members(posts, markup, seconds))
    found = list(_copied(members, seconds))
    copied = {group.members[0].text for group in found}
    members = [member for member in members if member.text not in copied]

    profiles: set[str] = set()
    if _accounts(members) >= FEWEST_ACCOUNTS:
        rest = [member.post for member in members]
        profiles = _give_evidence(members, verdicts(rest) if callable(verdicts) else verdicts)
    thresholds = thresholds or campaign_thresholds(built_in_that_gave(profiles))
    members = [member for member in members if member.evidence is not None]
    found += _by_meaning(members, seconds, thresholds, human, embed)

    found.sort(key=lambda each: (_RANKS[each.label], -(each.score or 0), -len(each.members)))
    return [
        _campaign(f"c-{rank}", each, thresholds.threshold, summary_language)
        for rank, each in enumerate(found, 1)
    ]


def _members(posts: Iterable[Post], markup: Markup, span: float) -> Iterator[_Member]:
    """In the order of time."""
    latest = {post.id: post for post in checked_posts(posts) if post.author not in (None, "")}
    own_words = lru_cache(maxsize=1024)(lambda text: shown_text(text, markup).own.text)
    copies = Copies(span)
    for post in sorted(latest.values(), key=lambda post: (_seconds(post), post.id)):
        words = own_words(post.text)
        if (text := copies.number_of(words, _seconds(post))) is not None:
            yield _Member(post, _seconds(post), words, text)


def _seconds(post: Post) -> float:
    return _NO_TIME if post.time is None else post.time.timestamp()  # type: ignore[union-attr]


def _accounts(members: Iterable[_Member]) -> int:
    return len({member.post.author for member in members})


def _copied(members: Sequence[_Member], span: float) -> Iterator[_Found]:
    by_text = defaultdict(list)
    for member in members:
        by_text[member.text].append(member)
    for copies in by_text.values():
        if len(copies) >= FEWEST_ACCOUNTS and _most_accounts(copies, span) >= FEWEST_ACCOUNTS:
            yield _Found("copied", copies, None)


def _most_accounts(members: Sequence[_Member], span: float) -> int:
    """In any one span."""
    present: Counter[str | None] = Counter()
    most = oldest = 0
    for member in members:
        present[member.post.author] += 1
        while member.seconds - members[oldest].seconds > span:
            author = members[oldest].post.author
            present[author] -= 1
            if not present[author]:
                del present[author]
            oldest += 1
        most = max(most, len(present))
    return most


def _give_evidence(members: Sequence[_Member], verdicts: Iterable[Verdict]) -> set[str]:
    """Returns the profiles that gave it. A post's last verdict stands."""
    by_id = {member.post.id: member for member in members}
    profiles, labels = set(), {}
    for verdict in verdicts:
        member = by_id.get(verdict.id)
        # An id may be only a row's number, and another file's evidence must accuse nobody.
        if member and verdict.author in (None, str(member.post.author)):
            member.evidence, labels[verdict.id] = verdict.evidence, verdict.label
            profiles.add(verdict.profile)
    # Without the people around them, any flagged posts would look like a campaign.
    if len(labels) < _MOSTLY * len(members) and "human" not in labels.values():
        raise UserError(
            f"Only {len(labels):,} of {len(members):,} posts have a verdict with their id and"
            " author, and none of those is `human`. Campaigns need every verdict: those of `score`,"
            " `replay` or TELESCOPE_EVIDENCE_TOPIC, for the same posts."
        )
    return profiles


def _by_meaning(
    members: Sequence[_Member],
    span: float,
    thresholds: AccountThresholds,
    human: bool,
    embed: Embedder | None,
) -> list[_Found]:
    suspects = [member for member in members if (member.evidence or 0) >= SUSPECT]
    if _accounts(members) < FEWEST_ACCOUNTS or not (
        human or _accounts(suspects) >= FEWEST_SUSPECTS
    ):
        return []

    # Only now, since `review` and `watch` import this package for its formats.
    import numpy as np

    from telescope.campaigns.grouping import EmbeddedPosts, Group
    from telescope.campaigns.linkage import Points

    if embed is None:
        from telescope.campaigns import embedding

        embed = embedding.embed
    vectors = embed([member.words for member in members])
    embedded = EmbeddedPosts(
        Points(vectors, np.array([member.seconds for member in members]), span),
        evidence=np.array([member.evidence for member in members]),
        authors=[member.post.author for member in members],
        texts=[member.text for member in members],
    )
    campaigns = list(embedded.campaigns(thresholds))
    people = embedded.people(campaigns, thresholds) if human else []
    labelled: list[tuple[CampaignLabel, Iterable[Group]]] = [
        ("machine", campaigns),
        ("human", people),
    ]
    return [
        _Found(label, [members[place] for place in group.places], group.score)
        for label, groups in labelled
        for group in groups
    ]


def _campaign(name: str, found: _Found, threshold: float, language: SummaryLanguage) -> Campaign:
    posts = [each.post for each in sorted(found.members, key=lambda each: -(each.evidence or 0))]
    authors = list(dict.fromkeys(str(post.author) for post in posts))
    times = [post.time for post in posts if post.time]
    return Campaign(
        id=name,
        label=found.label,
        posts=[post.id for post in posts],
        authors=authors,
        first=min(times, default=None),
        last=max(times, default=None),
        score=None if found.score is None else round(found.score, 4),
        threshold=threshold,
        summary=SUMMARIES[found.label].say(language, accounts=len(authors), posts=len(posts)),
    )
