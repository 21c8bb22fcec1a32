"""What one profile said of labelled texts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from calibrate.data.scores import Mask, Numbers, Scores


@dataclass(frozen=True)
class Run:
    """Every sequence has one item for each text.

    `parts` are other scores to rank the texts by, lower for generated text as `scores` is.
    `columns` are the values to group the texts by. A file of verdicts has no `texts`.
    """

    name: str
    scores: Scores
    flagged: Mask
    threshold: Numbers
    ids: Sequence[str]
    texts: Sequence[str] | None = None
    parts: Mapping[str, Numbers] = field(default_factory=dict)
    columns: Mapping[str, Sequence[str]] = field(default_factory=dict)
