"""Sizes windows by the detector's speed in tokens, so that one setting suits a CPU and a GPU."""

from collections.abc import Iterable

from consumer.records.reader import Content, Outcome
from telescope.monitor import BatchReport
from telescope.post import Post
from telescope.verdict import Verdict

FIRST_TOKENS = 2048
FEWEST_TOKENS = 256
# Near the truth for prose. No text has over one token a byte, so none costs over three times this.
BYTES_PER_TOKEN = 3


def estimated_tokens(content: Content) -> int:
    return len(content.text.encode()) // BYTES_PER_TOKEN if isinstance(content, Post) else 0


class Pace:
    """A window is what a shutdown waits for and a rebalance throws away, so it is kept short.

    A window ends at `records` records, or with the post that brings it to `tokens`.
    """

    def __init__(self, window_size: int, target_seconds: float) -> None:
        self._target_seconds = target_seconds
        self._model_tokens = 0
        self.records = window_size
        self.tokens = FIRST_TOKENS

    def count_batch(self, batch: BatchReport) -> None:
        self._model_tokens += batch.tokens

    def judged(self, outcomes: Iterable[Outcome], seconds: float) -> None:
        """Learns only from what the models ran on: a repeated or unscorable post costs nothing."""
        verdicts = [result for _, result in outcomes if isinstance(result, Verdict)]
        scored = sum(verdict.tokens for verdict in verdicts if verdict.score is not None)
        self.scored(min(scored, self._model_tokens), seconds)
        self._model_tokens = 0

    def scored(self, tokens: int, seconds: float) -> None:
        if tokens:
            fitting = int(self._target_seconds * tokens / max(seconds, 1e-9))
            self.tokens = max(FEWEST_TOKENS, min(fitting, 2 * self.tokens))
