"""What is said of a group of posts."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from telescope.verdict import UtcTime

CampaignLabel = Literal["machine", "copied", "human"]


class Campaign(BaseModel):
    """Accounts that post alike within a span of time. It is evidence for review, not proof."""

    model_config = ConfigDict(
        frozen=True, allow_inf_nan=False, serialize_by_alias=True, validate_by_name=True
    )

    schema_version: Literal[1] = Field(default=1, alias="schema")
    id: str
    label: CampaignLabel = Field(
        description="`machine`: together the posts look generated. `copied`: the accounts paste"
        " one text, which says nothing of who wrote it. `human`: people talk of the same thing."
    )
    posts: list[str] = Field(description="Their ids, the most suspect first.")
    authors: list[str] = Field(description="Each once, in the order of their posts.")
    first: UtcTime | None = Field(description="The earliest post's time. Null if none has one.")
    last: UtcTime | None = Field(description="The latest post's time. Null if none has one.")
    score: float | None = Field(
        description="By how many standard deviations the pooled evidence is above that of people"
        " who talk of one thing. Null where the posts give none, as copies do not."
    )
    threshold: float = Field(description="A score above it is `machine`.")
    summary: str = Field(description="One sentence for a moderator, with none of the posts' text.")

    def to_json(self) -> str:
        """One line of strict JSON, safe to print on a terminal."""
        return self.model_dump_json(ensure_ascii=True)
