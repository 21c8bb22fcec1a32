"""A combiner turns the numbers of a profile's parts into one score. Each module here is one kind.

A change to how one scores is a new entry in its `VERSIONS`: stored profiles keep theirs.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

from telescope.errors import UserError
from telescope.profiles.spec import ScorerSpec
from telescope.scoring.parts import Numbers


class Measured(NamedTuple):
    """One segment, with the numbers of the parts that have read it, by their names."""

    language: str
    parts: Mapping[str, Numbers]


class Tier(NamedTuple):
    """A step of the cascade: an estimate of the score from some cheap parts.

    It clears a post that it puts `slack` above the cascade's cut.
    """

    parts: Sequence[str]
    score: Callable[[Measured], float]
    slack: float = 0.0


class Combiner(ABC):
    tiers: Sequence[Tier] = ()  # the cheapest first
    tail_scale = 0.0  # at which the lowest human scores fall off, exponentially

    def __init__(self, scorer: ScorerSpec) -> None:
        self.parts = list(scorer.named_parts)  # those that the whole score needs

    @abstractmethod
    def score(self, segment: Measured) -> tuple[float, dict[str, float]]:
        """Low is machine-like. Also each part's share in it, if it is a sum of shares."""


def check_languages(scorer: ScorerSpec, names: Collection[str]) -> None:
    """Refuses a language that a sum was not fitted for. `names` are `PART` or `PART.LANGUAGE`."""
    parts = {name.partition(".")[0] for name in names}
    for language in scorer.languages:
        if not any(f"{part}.{language}" in names for part in parts) and parts - {*names}:
            raise UserError(
                f"The profile lists the language {language!r}, and its weights were not trained for"
                " it. Take it out of profile.toml, or train a profile with texts in that language."
            )
