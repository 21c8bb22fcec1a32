"""One HTML page of campaigns: each one's timeline, its accounts, and its posts side by side."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path

from telescope.campaigns import Campaign
from telescope.cli.pages import templates
from telescope.post import Post

# A browser must be able to open it, though a text was posted 100,000 times.
_MOST_CAMPAIGNS = 100
_MOST_ACCOUNTS = 200
_MOST_POSTS = {"machine": 200, "copied": 6, "human": 12}
_BARS = 48


def report_html(
    campaigns: Sequence[Campaign], posts: Mapping[str, Post], summary: str, language: str
) -> str:
    shown = [
        {
            "campaign": campaign,
            "bars": _bars(campaign, [posts[each] for each in campaign.posts]),
            "authors": campaign.authors[:_MOST_ACCOUNTS],
            "posts": [posts[each] for each in campaign.posts[: _MOST_POSTS[campaign.label]]],
        }
        for campaign in campaigns[:_MOST_CAMPAIGNS]
    ]
    template = templates(Path(__file__).parent).get_template("report.html.jinja")
    return template.render(groups=shown, total=len(campaigns), summary=summary, language=language)


def _bars(campaign: Campaign, posts: Sequence[Post]) -> list[int]:
    """How many posts came in each equal part of the campaign's time."""
    if not campaign.first or not campaign.last or campaign.first == campaign.last:
        return []
    first, length = campaign.first, campaign.last - campaign.first
    shares = ((post.time - first) / length for post in posts if isinstance(post.time, datetime))
    counts = Counter(min(_BARS - 1, int(_BARS * share)) for share in shares)
    return [counts[bar] for bar in range(_BARS)]
