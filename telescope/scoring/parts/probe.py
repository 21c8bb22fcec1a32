"""A linear model over an encoder's pooled states, at every layer that it reads."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from telescope.models.batch_model import Floats
from telescope.profiles.spec import PartSpec
from telescope.profiles.weights import Weights
from telescope.scoring.parts import LOGIT, Numbers, Part
from telescope.scoring.runner import BatchRunner
from telescope.text.capitals import unshouted

if TYPE_CHECKING:
    from telescope.models.loaded import LoadedModels


class ProbePart(Part):
    """Its weights are the array of its name: one for each pooled state, then a bias.

    An array of several such rows gives as many logits.
    """

    def __init__(self, spec: PartSpec, models: "LoadedModels") -> None:
        super().__init__(spec, models)
        # Without weights it gives only its states, for them to be fitted on.
        self._weights = Weights(spec.weights)[spec.name or spec.kind] if spec.weights else None

    def input_of(self, text: str) -> str:
        return unshouted(text)

    def states(self, texts: Sequence[str], runner: BatchRunner) -> list[Floats | None]:
        assert self.model
        return runner.run(self.model, [self.input_of(text) for text in texts])

    def measure(self, texts: Sequence[str], runner: BatchRunner) -> list[Numbers | None]:
        if self._weights is None:
            return [{} for _ in texts]
        probes = np.atleast_2d(self._weights)
        names = [LOGIT, *(f"{LOGIT}{number + 1}" for number in range(1, len(probes)))]

        def numbers(states: Floats) -> Numbers:
            logits = (probes[:, :-1] * states.ravel()).sum(axis=1) + probes[:, -1]
            return dict(zip(names, logits.tolist(), strict=True))

        return [None if each is None else numbers(each) for each in self.states(texts, runner)]


VERSIONS = {1: ProbePart}
