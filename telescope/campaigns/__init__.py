"""Groups of accounts that say one thing in different words."""

from telescope.campaigns.finding import find_campaigns
from telescope.campaigns.formats import Campaign

__all__ = ["Campaign", "find_campaigns"]
