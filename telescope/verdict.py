"""What the detector says of one post."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

Label = Literal["machine", "human", "undecided"]
Reason = Literal["too_short", "unsupported_language", "uncalibrated", "unscorable"]
Evasion = Literal["invisible_characters", "look_alike_letters", "unusual_spacing"]


class Source(BaseModel):
    """Where in a stream a post was read."""

    model_config = ConfigDict(frozen=True)

    topic: str
    partition: int
    offset: int


class Verdict(BaseModel):
    """A score below its threshold is `machine`. It is evidence for review, not proof."""

    model_config = ConfigDict(
        frozen=True, allow_inf_nan=False, serialize_by_alias=True, validate_by_name=True
    )

    schema_version: Literal[1] = Field(default=1, alias="schema")
    id: str
    label: Label
    reason: Reason | None = None
    language: str | None = None
    tokens: int = 0
    truncated: bool = False
    binoculars: float | None = None
    score: float | None = None
    threshold: float | None = None
    profile: str
    source: Source | None = None
    fields: dict[str, Any] = Field(default_factory=dict)
    p_value: float | None = None
    spans: list[tuple[int, int]] = Field(default_factory=list)
    evasion: list[Evasion] = Field(default_factory=list)
    cleared_by_cascade: bool = False

    def to_json(self) -> str:
        """One line of strict JSON, safe to print on a terminal."""
        return self.model_dump_json(ensure_ascii=True)
