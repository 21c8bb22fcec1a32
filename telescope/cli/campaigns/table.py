"""Campaigns as a table on the terminal."""

from collections import Counter
from collections.abc import Mapping, Sequence

from rich.table import Table

from telescope.campaigns import Campaign
from telescope.cli.terminal import plain
from telescope.post import Post

_STYLES = {"machine": "bold red", "copied": "yellow", "human": "green"}
_EXAMPLE_CHARACTERS = 200


def campaign_table(campaigns: Sequence[Campaign], posts: Mapping[str, Post]) -> Table:
    table = Table(box=None, expand=True, padding=(0, 1, 0, 0))
    table.add_column("Id", no_wrap=True)
    table.add_column("Label", no_wrap=True)
    for heading in ("Accounts", "Posts", "Score"):
        table.add_column(heading, justify="right", no_wrap=True)
    table.add_column("From (UTC)", no_wrap=True)
    table.add_column("A post", ratio=1, no_wrap=True)
    for campaign in campaigns:
        table.add_row(
            campaign.id,
            plain(campaign.label, _STYLES[campaign.label]),
            f"{len(campaign.authors):,}",
            f"{len(campaign.posts):,}",
            "-" if campaign.score is None else f"{campaign.score:.2f}",
            f"{campaign.first:%Y-%m-%d %H:%M}" if campaign.first else "-",
            plain(posts[campaign.posts[0]].text[:_EXAMPLE_CHARACTERS]),
        )
    return table


def campaign_summary(campaigns: Sequence[Campaign], posts: int) -> str:
    labels = Counter(campaign.label for campaign in campaigns)
    among = f"among {posts:,} post{'' if posts == 1 else 's'}"
    if not campaigns:
        return f"No campaign {among}."
    counts = [f"{labels['machine']:,} flagged as machine", f"{labels['copied']:,} copied"]
    counts += [f"{labels['human']:,} of people"] if labels["human"] else []
    return f"Groups {among}: {', '.join(counts)}."
