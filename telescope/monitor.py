"""How a host sees the detector's work: for metrics, progress bars and liveness checks."""

from dataclasses import dataclass

from telescope.batching import BatchLimits


@dataclass(frozen=True)
class BatchReport:
    """One run of the models. `tokens` are the texts' own; `padding` is what was added."""

    texts: int
    tokens: int
    padding: int
    seconds: float
    device_memory_bytes: int
    limits: BatchLimits


class Monitor:
    """Override what you need. Called on the scoring thread, so keep it quick."""

    def tokenised(self, texts: int, seconds: float) -> None:
        """Texts were cleaned, identified and tokenised."""

    def scored(self, batch: BatchReport) -> None:
        """A batch went through the models."""
