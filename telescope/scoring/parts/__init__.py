"""A part turns a segment into named numbers. Each module here is one kind of part.

To add a signal, write a module with a subclass of `Part` and `VERSIONS = {1: ThatClass}`, and list
its kind in a profile. A change to a part's numbers is a new version: stored profiles keep theirs.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING

from telescope.models.batch_model import BatchModel
from telescope.profiles.spec import PartSpec
from telescope.scoring.runner import BatchRunner

if TYPE_CHECKING:
    from telescope.models.loaded import LoadedModels

Numbers = dict[str, float]
LOGIT = "logit"  # the number that says how much likelier a person is than a model, in nats


class Part(ABC):
    def __init__(self, spec: PartSpec, models: "LoadedModels") -> None:
        self.spec = spec
        self.model: BatchModel | None = models.of_part(spec)

    def input_of(self, text: str) -> str:
        """What its model is given for a segment."""
        return text

    @abstractmethod
    def measure(self, texts: Sequence[str], runner: BatchRunner) -> Sequence[Numbers | None]:
        """For each text its numbers, always in one order, or None if it does not fit in memory."""
