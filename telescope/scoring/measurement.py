"""What the models made of a post, before any threshold."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from telescope.verdict import Evasion, Reason


@dataclass(frozen=True)
class SegmentScore:
    """The score that this range of the text gives the post, if no other gives it a lower one."""

    span: tuple[int, int]
    score: float


@dataclass(frozen=True)
class Measurement:
    """`reason` is None exactly when there is a `score`. `parts` are shares that sum to it."""

    language: str | None
    tokens: int
    truncated: bool = False
    reason: Reason | None = None
    binoculars: float | None = None
    score: float | None = None
    parts: Mapping[str, float] = field(default_factory=dict)
    segments: tuple[SegmentScore, ...] = ()
    evasion: tuple[Evasion, ...] = ()
    cleared: bool = False  # by the cascade: `score` is that of the cheap parts alone
    stretch: range = range(0)  # the segments that gave `score`, `binoculars` and `parts`
    cheap_score: float | None = None  # what the cascade's last tier would have given
    text_digest: str | None = None
    quoted: float = 0.0  # the share of the post that was left out as quotation or code
    quoted_only: bool = False  # too little else was left, so that share was scored after all
