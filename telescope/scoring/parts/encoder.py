"""The logit of an encoder that was tuned as a classifier."""

from collections.abc import Sequence

from telescope.scoring.parts import LOGIT, Numbers, Part
from telescope.scoring.runner import BatchRunner


class EncoderPart(Part):
    def measure(self, texts: Sequence[str], runner: BatchRunner) -> list[Numbers | None]:
        assert self.model
        logits = runner.run(self.model, texts)
        return [None if logit is None else {LOGIT: logit.item()} for logit in logits]


VERSIONS = {1: EncoderPart}
