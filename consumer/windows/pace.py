"""Sizes windows by the detector's speed in tokens, so that one setting suits a CPU and a GPU."""

from collections.abc import Iterable

from telescope.monitor import BatchReport
from telescope.verdict import Verdict

FIRST_TOKENS = 2048
FEWEST_TOKENS = 256


class Pace:
    """A window is what a shutdown waits for and a rebalance throws away, so it is kept short.

    A window ends with the post that brings it to `tokens`.
    """

    def __init__(self, target_seconds: float) -> None:
        self._target_seconds = target_seconds
        self._model_tokens = 0
        self.tokens = FIRST_TOKENS

    def count_batch(self, batch: BatchReport) -> None:
        self._model_tokens += batch.tokens

    def judged(self, verdicts: Iterable[Verdict], seconds: float) -> None:
        """Learns only from what the models ran on: a repeated or unscorable post costs nothing."""
        scored = sum(verdict.tokens for verdict in verdicts if verdict.score is not None)
        tokens, self._model_tokens = min(scored, self._model_tokens), 0
        if tokens:
            fitting = int(self._target_seconds * tokens / max(seconds, 1e-9))
            self.tokens = max(FEWEST_TOKENS, min(fitting, 2 * self.tokens))
