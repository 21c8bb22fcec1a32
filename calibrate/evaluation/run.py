"""What one profile said of labelled texts."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np

from calibrate.data.scores import Mask, Numbers, Scores

_EVEN_WITHIN = 0.1  # which moves a recall by at most 3 points


@dataclass(frozen=True)
class Review:
    """How many posts there were of each kind, and how many of them moderators decided."""

    flagged: int
    flagged_reviewed: int
    unflagged: int
    unflagged_reviewed: int
    audited: int | None = None  # posts drawn at random, if the decisions are on a review queue

    @classmethod
    def of(cls, flagged: Mask, weight: Numbers, is_from_queue: bool) -> Self:
        reviewed = ~np.isnan(weight)
        return cls(
            flagged=int(flagged.sum()),
            flagged_reviewed=int((flagged & reviewed).sum()),
            unflagged=int((~flagged).sum()),
            unflagged_reviewed=int((~flagged & reviewed).sum()),
            audited=int((weight > 0).sum()) if is_from_queue else None,
        )

    @property
    def is_even(self) -> bool:
        """Whether its score made no difference to a post's chance of being reviewed."""
        if not self.unflagged_reviewed:
            return False
        if self.audited is not None:
            return (self.flagged_reviewed, self.unflagged_reviewed) == (
                self.flagged,
                self.unflagged,
            )
        return math.isclose(
            self.flagged_reviewed * self.unflagged,
            self.unflagged_reviewed * self.flagged,
            rel_tol=_EVEN_WITHIN,
        )

    def to_json(self) -> dict[str, int]:
        return {name: count for name, count in vars(self).items() if count is not None}


@dataclass(frozen=True)
class Run:
    """Every sequence has one item for each text.

    `parts` are other scores to rank the texts by, lower for generated text as `scores` is.
    `columns` are the values to group the texts by. A file of verdicts has no `texts`.
    `review` is there if the truth comes from moderators. If it was not even, the run holds the
    other posts too, with a `weight` of NaN. That of a decided post is in proportion to the unread
    posts that it stands for: 0 unless it was drawn at random.
    """

    name: str
    scores: Scores
    flagged: Mask
    threshold: Numbers
    ids: Sequence[str]
    texts: Sequence[str] | None = None
    parts: Mapping[str, Numbers] = field(default_factory=dict)
    columns: Mapping[str, Sequence[str]] = field(default_factory=dict)
    review: Review | None = None
    weight: Numbers | None = None
    left_out: Mapping[str, int] = field(default_factory=dict)  # training and calibration texts

    @cached_property
    def labelled(self) -> Mask:
        """The texts for which `scores.is_machine` means something."""
        return np.ones(len(self.scores), bool) if self.weight is None else ~np.isnan(self.weight)


@dataclass(frozen=True)
class Traffic:
    """The stream that a run is projected on: posts a day, and the share that is generated."""

    daily_volume: int = 100_000
    prevalence: float = 0.01
