"""What one profile said of labelled texts."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

from calibrate.data.scores import Mask, Numbers, Scores

_EVEN_WITHIN = 0.1  # which moves a recall by at most 3 points


@dataclass(frozen=True)
class Review:
    """How many posts there were of each kind, and how many of them moderators decided."""

    flagged: int
    flagged_reviewed: int
    unflagged: int
    unflagged_reviewed: int

    @classmethod
    def of(cls, flagged: Mask, reviewed: Mask) -> Self:
        kinds = flagged, flagged & reviewed, ~flagged, ~flagged & reviewed
        return cls(*(int(kind.sum()) for kind in kinds))

    @property
    def is_even(self) -> bool:
        """Whether a flag made no difference to a post's chance of being reviewed."""
        return self.unflagged_reviewed > 0 and math.isclose(
            self.flagged_reviewed * self.unflagged,
            self.unflagged_reviewed * self.flagged,
            rel_tol=_EVEN_WITHIN,
        )


@dataclass(frozen=True)
class Run:
    """Every sequence has one item for each text.

    `parts` are other scores to rank the texts by, lower for generated text as `scores` is.
    `columns` are the values to group the texts by. A file of verdicts has no `texts`.
    `review` is there if the truth comes from moderators. If it was not even, the run holds the
    other posts too, and `scores.is_machine` means something only for the `reviewed` ones.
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
    reviewed: Mask | None = None
    left_out: Mapping[str, int] = field(default_factory=dict)  # training and calibration texts


@dataclass(frozen=True)
class Traffic:
    """The stream that a run is projected on: posts a day, and the share that is generated."""

    daily_volume: int = 100_000
    prevalence: float = 0.01
