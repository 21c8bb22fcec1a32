"""What the models made of a post, before any threshold."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from telescope.verdict import Evasion, Reason


@dataclass(frozen=True)
class WindowScore:
    """The score that this range of the text gives the post, if no other gives it a lower one."""

    span: tuple[int, int]
    score: float


@dataclass(frozen=True)
class Measurement:
    """`reason` is None exactly when there is a `score`. `parts` are a head's shares in it."""

    language: str | None
    tokens: int
    truncated: bool = False
    reason: Reason | None = None
    binoculars: float | None = None
    score: float | None = None
    parts: Mapping[str, float] = field(default_factory=dict)
    windows: tuple[WindowScore, ...] = ()
    evasion: tuple[Evasion, ...] = ()
    cleared: bool = False  # by the cascade: `score` is that of the cheap parts alone
