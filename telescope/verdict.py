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
SummaryLanguage = Literal["ca", "en", "es", "eu", "gl", "pt"]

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

    topic: str = Field(description="The Kafka topic.")
    partition: int = Field(description="Its partition.")
    offset: int = Field(description="The record's offset in that partition.")


class Verdict(BaseModel):
    """A score below its threshold is `machine`. It is evidence for review, not proof."""

    model_config = ConfigDict(
        frozen=True,
        allow_inf_nan=False,
        serialize_by_alias=True,
        validate_by_name=True,
        use_attribute_docstrings=True,
    )

    schema_version: Literal[1] = Field(default=1, alias="schema")
    """The version of this format. New fields may come without a new version."""
    id: str
    """The post's own id, or else its place in the topic, the file or the request."""
    label: Label
    """`machine` is flagged, `human` is not flagged, and `undecided` has a `reason`."""
    reason: OpenReason | None = None
    """Why it is `undecided`. `quoted_only`: it would be flagged, but only for what it quotes."""
    language: str | None = None
    """The code of the language that the post was read in."""
    tokens: int = 0
    """How many tokens of the clean text were read."""
    truncated: bool = False
    """Whether the post had more text than was read."""
    binoculars: float | None = None
    """The pair's ratio, on the stretch that gave the score. Lower is more machine-like."""
    score: float | None = None
    """Lower is more machine-like. Scores of different profiles are not comparable."""
    threshold: float | None = None
    """A score below it is `machine`. It depends on the post's language and length."""
    profile: str
    """The profile's name, and a digest of its models and thresholds."""
    source: Source | None = None
    """Where in Kafka the post was read."""
    fields: dict[str, Any] = Field(default_factory=dict)
    """The fields of the post that you asked to keep."""
    p_value: float | None = None
    """The share of people's texts that score this low. Not the chance that a person wrote it."""
    spans: list[tuple[int, int]] = Field(default_factory=list)
    """Ranges of the original text that look generated, as [start, end) in Unicode code points."""
    evasion: list[OpenEvasion] = Field(default_factory=list)
    """The disguises that cleaning undid."""
    cleared_by_cascade: bool = False
    """The cheap parts alone found it human. `score` and `threshold` are then theirs."""
    author: str | None = None
    """The post's author, as given."""
    time: UtcTime | None = None
    """The post's time, in UTC."""
    evidence: float | None = None
    """The score on one scale: people have mean 0 and deviation 1, and higher is more suspect."""
    text_digest: str | None = None
    """A digest of the clean text, which tells an edit or a repeat without the text."""
    quoted: float = 0.0
    """The share left out as quotation or code. It is 1 only if the post has no word of its own."""
    summary: str | None = None
    """On a flagged verdict, one sentence for a moderator, with none of the post's text."""
    numbered: bool = Field(default=False, exclude_if=lambda numbered: not numbered)
    """Only beside an author: the post had no id, so `id` is its place in the call."""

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
