"""What `profile.toml` holds."""

from collections import Counter
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from telescope.cleaning import Cleaning
from telescope.language import Identifier


class _Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class ModelSpec(_Table):
    """A hub id with its revision, or a folder. Paths are relative to the profile."""

    model: str
    revision: str | None = None
    adapter: str | None = None


class EncoderSpec(ModelSpec):
    """An encoder cut to its lowest `layers`. Its adapter's folder holds its classifier too."""

    adapter: str
    layers: int = Field(ge=1)


class PairSpec(_Table):
    observer: ModelSpec
    performer: ModelSpec


class ScorerSpec(_Table):
    """What scores some languages: the mean of its pairs, or a head over a pair and an encoder."""

    languages: list[str] = Field(min_length=1)
    pairs: list[PairSpec] = Field(min_length=1)
    encoder: EncoderSpec | None = None
    head: str | None = None

    @model_validator(mode="after")
    def _head_has_its_parts(self) -> Self:
        if (self.head is None) != (self.encoder is None) or (self.head and len(self.pairs) > 1):
            raise ValueError("a head goes with one pair and an encoder")
        return self

    @property
    def causal_models(self) -> list[ModelSpec]:
        return [model for pair in self.pairs for model in (pair.observer, pair.performer)]


class ProfileSpec(_Table):
    """A text is read in at most `max_windows` windows of at most `max_tokens` tokens."""

    format: Literal[1]
    identifier: Identifier = "py3langid"
    cleaning: Cleaning = "none"
    min_tokens: int = Field(default=16, ge=2)
    max_tokens: int = Field(default=512, ge=2)
    max_windows: int = Field(default=1, ge=1)
    scorers: list[ScorerSpec] = Field(min_length=1)

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        language, count = Counter(self.languages).most_common(1)[0]
        if count > 1:
            raise ValueError(f"{language} has more than one scorer")
        if self.max_windows > 1 and not all(scorer.head for scorer in self.scorers):
            raise ValueError("max_windows above 1 needs a head")
        if self.min_tokens > self.max_tokens:
            raise ValueError("min_tokens is above max_tokens")
        return self

    @property
    def languages(self) -> list[str]:
        return [language for scorer in self.scorers for language in scorer.languages]

    def scorer_of(self, language: str | None) -> ScorerSpec | None:
        return next((scorer for scorer in self.scorers if language in scorer.languages), None)
