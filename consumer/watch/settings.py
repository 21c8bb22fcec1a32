"""The `TELESCOPE_*` settings of `watch`."""

from pathlib import Path

from pydantic import Field, ValidationInfo, field_validator

from consumer.settings import ServiceSettings, Topic
from telescope.errors import UserError


class WatchSettings(ServiceSettings):
    """docs/accounts.md explains each."""

    account_topic: Topic = Field(
        default="mgt-accounts", description="Where `watch` publishes account verdicts."
    )
    state_dir: Path = Field(
        default=Path("~/.local/state/telescope"), description="Where `watch` keeps its state."
    )

    @field_validator("account_topic")
    @classmethod
    def _apart_from_the_rest(cls, topic: str, info: ValidationInfo) -> str:
        others = (info.data.get(f"{name}_topic") for name in ("output", "dead_letter", "evidence"))
        if topic in [*info.data.get("input_topic", ()), *others]:
            raise ValueError("it needs a topic of its own, apart from those of the service")
        return topic

    @property
    def watch_group(self) -> str:
        """Not the service's own, so that the two can share their settings."""
        return f"{self.group_id}-watch"

    @property
    def watched_topic(self) -> str:
        if not self.evidence_topic:
            raise UserError(
                "`watch` reads every verdict from the evidence topic. Set"
                " TELESCOPE_EVIDENCE_TOPIC, here and for the service."
            )
        return self.evidence_topic
