"""What the detector says of one post."""

from datetime import UTC, datetime
from typing import Annotated, Any, Literal, get_args

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

Label = Literal["machine", "human", "undecided"]
Reason = Literal["too_short", "unsupported_language", "uncalibrated", "unscorable", "quoted_only"]
Evasion = Literal[
    "encoded_letters",
    "fake_links",
    "invisible_characters",
    "look_alike_letters",
    "padding",
    "repeated_text",
    "unusual_spacing",
]

# Later releases add reasons and kinds of evasion, so a stored verdict may hold any.
OpenReason = Annotated[str, Field(examples=list(get_args(Reason)))]
OpenEvasion = Annotated[str, Field(examples=list(get_args(Evasion)))]


def _in_utc(time: datetime) -> datetime:
    try:
        return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    except OverflowError:
        raise ValueError("it is outside the years 1 to 9999") from None


UtcTime = Annotated[datetime, AfterValidator(_in_utc)]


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
    reason: OpenReason | None = None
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
    evasion: list[OpenEvasion] = Field(default_factory=list)
    cleared_by_cascade: bool = False
    author: str | None = None
    time: UtcTime | None = None
    evidence: float | None = None
    text_digest: str | None = None
    quoted: float = 0.0
    summary: str | None = None
    numbered: bool = Field(
        default=False,
        exclude_if=lambda numbered: not numbered,
        description="Only beside an author: the post had no id, so `id` is its place in the call.",
    )

    def to_json(self) -> str:
        """One line of strict JSON, safe to print on a terminal."""
        return self.model_dump_json(ensure_ascii=True)


class Deletion(BaseModel):
    """In a file or a topic of verdicts: this post was deleted, and its verdict is withdrawn."""

    model_config = ConfigDict(frozen=True, serialize_by_alias=True, validate_by_name=True)

    schema_version: Literal[1] = Field(default=1, alias="schema")
    id: str
    deleted: Literal[True] = True

    def to_json(self) -> str:
        return self.model_dump_json(ensure_ascii=True)
