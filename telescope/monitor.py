"""How a host follows the detector's work, for metrics and progress bars, and stops it."""

from dataclasses import dataclass

from telescope.settings import BatchLimits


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

    def out_of_memory(self, tokens: int) -> None:
        """A text did not fit in memory even alone, so its post is `unscorable`."""

    def should_stop(self) -> bool:
        """Asked before each batch. If true, `detect` raises `telescope.errors.CancelledError`."""
        return False
