"""The `TELESCOPE_*` settings of `watch`."""

from pathlib import Path
from typing import Annotated

from pydantic import Field, PositiveInt, ValidationInfo, field_validator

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
    review_topic: Topic | None = Field(default=None, description="Where `watch` publishes cases.")
    reviews_per_day: PositiveInt | None = Field(
        default=None, validate_default=True, description="The most cases a day."
    )
    http_port: Annotated[int, Field(ge=0, le=65535)] = 9465  # the service has 9464

    @field_validator("account_topic", "review_topic")
    @classmethod
    def _apart_from_the_rest(cls, topic: str | None, info: ValidationInfo) -> str | None:
        names = ("output", "dead_letter", "evidence", "account")
        others = (info.data.get(f"{name}_topic") for name in names)
        if topic and topic in [*info.data.get("input_topic", ()), *others]:
            raise ValueError("it needs a topic of its own, apart from Telescope's others")
        return topic

    @field_validator("reviews_per_day")
    @classmethod
    def _with_its_topic(cls, per_day: int | None, info: ValidationInfo) -> int | None:
        if bool(per_day) != bool(info.data.get("review_topic")):
            raise ValueError("set both it and TELESCOPE_REVIEW_TOPIC, or neither")
        return per_day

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
