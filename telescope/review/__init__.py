"""Cases for moderators, within a daily budget. It is arithmetic on verdicts, and loads no model."""

from telescope.review.daily import Review
from telescope.review.formats import Case

__all__ = ["Case", "Review"]
