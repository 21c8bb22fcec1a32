"""What goes into the judging of accounts, and what comes out."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from telescope.accounts.entry import author_key
from telescope.verdict import Deletion, Label, UtcTime, Verdict


class _Format(BaseModel):
    model_config = ConfigDict(
        frozen=True, allow_inf_nan=False, serialize_by_alias=True, validate_by_name=True
    )

    schema_version: Literal[1] = Field(default=1, alias="schema")
    author: str

    def to_json(self) -> str:
        """One line of strict JSON, safe to print on a terminal."""
        return self.model_dump_json(ensure_ascii=True)


class AccountVerdict(_Format):
    """A score above the threshold is `machine`. It is evidence for review, not proof."""

    label: Label
    posts: int
    flagged_posts: int
    repeats: int = Field(default=0, exclude_if=lambda count: not count)
    score: float | None
    threshold: float
    examples: list[str]
    profiles: list[str]


class AccountReset(_Format):
    """An author's posts up to `until` stop counting. `erase` also withdraws the account verdict."""

    reset: Literal["clear", "erase"]
    until: UtcTime

    @property
    def key(self) -> bytes:
        """Its key on the evidence topic, which holds no name."""
        return f"{self.reset}:{author_key(self.author)}".encode()


Event = Verdict | Deletion | AccountReset


def event_of(values: Mapping[str, Any]) -> Event:
    """A line of a file of verdicts, or a record of the evidence topic. Raises ValidationError."""
    if "reset" in values:
        return AccountReset.model_validate(values)
    return (Deletion if values.get("deleted") is True else Verdict).model_validate(values)
