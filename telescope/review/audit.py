"""Posts drawn at random. Only they can show what the ranking misses."""

import heapq
import math
from collections.abc import Mapping

from telescope.accounts.entry import digest
from telescope.review.formats import Case, case_id, date_of
from telescope.review.summaries import AUDIT
from telescope.verdict import SummaryLanguage

DEFAULT_SHARE = 0.05

Drawable = tuple[str | None, float | None]  # a post's author and evidence


def audit_places(day: int, places: float) -> int:
    """Half a place a day is one place on half of the days, so a small budget has audits too."""
    return math.floor(round(places, 9)) + (_lot(day, "") < round(places, 9) % 1)


def audit_cases(
    day: int, places: float, posts: Mapping[str, Drawable], language: SummaryLanguage
) -> list[Case]:
    """The day and the ids decide the draw, so that a second run gives the same posts."""
    drawn = heapq.nsmallest(audit_places(day, places), posts, key=lambda post: _lot(day, post))
    return [
        Case(
            id=case_id(day, "audit", post),
            day=date_of(day),
            rank=None,
            kind="audit",
            author=posts[post][0],
            posts=[post],
            score=posts[post][1],
            chance=float(f"{min(1, places / len(posts)):.6g}"),
            summary=AUDIT.say(language),
        )
        for post in drawn
    ]


def _lot(day: int, post: str) -> float:
    return digest(f"audit/{day}/{post}") % 2**64 / 2**64
