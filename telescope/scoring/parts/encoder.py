"""The logit of the classifier in an adapter's folder, on the mean of its encoder's last states."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from telescope.profiles.adapter import CLASSIFIER_FILE
from telescope.profiles.spec import PartSpec
from telescope.profiles.weights import Weights
from telescope.scoring.parts import LOGIT, Numbers, Part
from telescope.scoring.runner import BatchRunner

if TYPE_CHECKING:
    from telescope.models.loaded import LoadedModels


class EncoderPart(Part):
    def __init__(self, spec: PartSpec, models: "LoadedModels") -> None:
        super().__init__(spec, models)
        assert spec.encoder
        classifier = Weights(str(Path(spec.encoder.adapter, CLASSIFIER_FILE)))
        self._weight, self._bias = classifier["weight"], classifier["bias"]

    def measure(self, texts: Sequence[str], runner: BatchRunner) -> list[Numbers | None]:
        assert self.model
        return [
            None if states is None else {LOGIT: (self._weight @ states[-2] + self._bias).item()}
            for states in runner.run(self.model, texts)
        ]


VERSIONS = {1: EncoderPart}
