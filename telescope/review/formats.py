"""What a moderator is given to read, and what they answer."""

from datetime import date, timedelta
from typing import Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field

Kind = Literal["account", "post", "campaign", "audit"]


class Case(BaseModel):
    """Posts that deserve a moderator's time. It is evidence for review, not proof."""

    model_config = ConfigDict(
        frozen=True, allow_inf_nan=False, serialize_by_alias=True, validate_by_name=True
    )

    schema_version: Literal[1] = Field(default=1, alias="schema")
    id: str = Field(description="The day, and what the case is about.")
    day: date = Field(description="The day, in UTC, whose budget it takes.")
    rank: int | None = Field(description="Its place in the day's queue, from 1. An audit has none.")
    kind: Kind = Field(description="A `post` has no author. An `audit` is a post drawn at random.")
    author: str | None
    posts: list[str] = Field(description="The ids of the posts to read, the most suspect first.")
    score: float | None = Field(description="In standard deviations above what people write.")
    chance: float | None = Field(description="That the post of an audit had of being drawn.")
    summary: str

    def to_json(self) -> str:
        """One line of strict JSON, safe to print on a terminal."""
        return self.model_dump_json(ensure_ascii=True)


class Decision(NamedTuple):
    """Who wrote a post."""

    truth: Literal["human", "machine"]
    kind: str | None = None  # of the case that showed the post
    chance: float | None = None  # of being drawn, for a post of an audit


def date_of(day: int) -> date:
    """Days are numbered from 1970, in UTC: a time in milliseconds // DAY_MS."""
    return date(1970, 1, 1) + timedelta(days=day)


def case_id(day: int, kind: Kind, name: str) -> str:
    """An author and a post may have one name, so every kind but `account` is spelt out."""
    return f"{date_of(day)}/{name}" if kind == "account" else f"{date_of(day)}/{kind}/{name}"
