"""What `profile.toml` holds. Format 1 is read into the shape of format 2."""

from collections import Counter
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from telescope.text.cleaning import Cleaning
from telescope.text.language import Identifier


class _Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class ModelSpec(_Table):
    """A hub id with its revision, or a folder. Paths are relative to the profile."""

    model: str
    revision: str | None = None
    adapter: str | None = None


def base_of(spec: ModelSpec) -> ModelSpec:
    return ModelSpec(model=spec.model, revision=spec.revision)


class EncoderSpec(ModelSpec):
    """An encoder cut to its lowest `layers`.

    `states` says whether a probe's are computed in floats or in 8-bit integers. Only a BERT or a
    RoBERTa can do the second, and any other takes floats.
    """

    adapter: str
    layers: int = Field(ge=1)
    states: Literal["float", "int8"] | None = None


class PairSpec(_Table):
    """With `products`, its Llama models multiply 8-bit integers, and not floats."""

    observer: ModelSpec
    performer: ModelSpec
    products: Literal["int8"] | None = None


class PartSpec(_Table):
    """One signal, and the models and weights that it needs. Its name is by default its kind."""

    kind: str
    version: int = 1
    name: str | None = None
    observer: ModelSpec | None = None
    performer: ModelSpec | None = None
    encoder: EncoderSpec | None = None
    weights: str | None = None
    products: Literal["int8"] | None = None

    @model_validator(mode="after")
    def _has_its_models(self) -> Self:
        is_pair = self.kind == "pair" or self.observer or self.performer or self.products
        if is_pair and not self.pair:
            raise ValueError("a pair needs an observer and a performer")
        if self.kind == "encoder" and not (self.encoder and self.encoder.states is None):
            raise ValueError("a part of the kind encoder needs an `encoder` with no `states`")
        if self.kind == "probe" and not (self.encoder and self.encoder.states):
            raise ValueError("a probe needs an `encoder` with `states`")
        if self.kind in ("pair", "encoder") and self.weights:
            raise ValueError(f"a part of the kind {self.kind} has no `weights`")
        return self

    @property
    def pair(self) -> PairSpec | None:
        if self.observer and self.performer:
            return PairSpec(
                observer=self.observer, performer=self.performer, products=self.products
            )
        return None


class CombinerSpec(_Table):
    kind: str = "mean"
    version: int = 1
    weights: str | None = None


class ScorerSpec(_Table):
    """What scores some languages. Its first pair's tokenizer measures the length of a text."""

    languages: list[str] = Field(min_length=1)
    parts: list[PartSpec] = Field(min_length=1)
    combiner: CombinerSpec = CombinerSpec()

    @model_validator(mode="before")
    @classmethod
    def _from_format_1(cls, table: Any) -> Any:
        if not isinstance(table, dict) or "pairs" not in table:
            return table
        rest = dict(table)
        pairs = [PairSpec.model_validate(pair) for pair in rest.pop("pairs")]
        encoder, head = rest.pop("encoder", None), rest.pop("head", None)
        if "parts" in rest or "combiner" in rest:
            raise ValueError("`pairs` is of format 1: list each pair among the `parts`")
        if (head is None) != (encoder is None) or (head and len(pairs) > 1):
            raise ValueError("a head goes with one pair and an encoder")
        return rest | format_1_scorer(pairs, encoder, head)

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if not self.pairs:
            raise ValueError("a scorer needs a pair")
        if self.combiner.kind == "mean" and self.combiner.weights:
            raise ValueError("the combiner mean has no `weights`")
        if len(self.named_parts) < len(self.parts):
            raise ValueError("two parts have the same name: give each a `name` of its own")
        return self

    @property
    def named_parts(self) -> dict[str, PartSpec]:
        return {part.name or part.kind: part for part in self.parts}

    @property
    def pairs(self) -> list[PairSpec]:
        return [part.pair for part in self.parts if part.pair]

    @property
    def causal_models(self) -> list[ModelSpec]:
        return [model for pair in self.pairs for model in (pair.observer, pair.performer)]

    @property
    def encoders(self) -> list[EncoderSpec]:
        return [part.encoder for part in self.parts if part.encoder]

    @property
    def encoder(self) -> EncoderSpec | None:
        """The deepest."""
        return max(self.encoders, key=lambda encoder: encoder.layers, default=None)

    @property
    def head(self) -> str | None:
        """The combiner's weights, if it was trained."""
        return self.combiner.weights


def format_1_scorer(
    pairs: list[PairSpec], encoder: EncoderSpec | None, head: str | None
) -> dict[str, Any]:
    """The parts and the combiner that stand for these. A head's file holds its n-grams too."""
    names = ["statistics"] if head else [None, *(f"pair{at + 2}" for at in range(len(pairs)))]
    parts = [
        PartSpec(kind="pair", name=name, observer=pair.observer, performer=pair.performer)
        for name, pair in zip(names, pairs, strict=False)
    ]
    if head is None:
        return {"parts": parts, "combiner": CombinerSpec()}
    parts += [PartSpec(kind="encoder", encoder=encoder), PartSpec(kind="ngrams", weights=head)]
    return {"parts": parts, "combiner": CombinerSpec(kind="linear", weights=head)}


class ProfileSpec(_Table):
    """A text is read in at most `max_windows` segments of at most `max_tokens` tokens."""

    format: Literal[1, 2]
    identifier: Identifier = "py3langid"
    cleaning: Cleaning = "none"
    min_tokens: int = Field(default=16, ge=2)
    max_tokens: int = Field(default=512, ge=2)
    max_windows: int = Field(default=1, ge=1)
    scorers: list[ScorerSpec] = Field(min_length=1)

    @field_validator("format")
    @classmethod
    def _as_migrated(cls, _stored: int) -> int:
        return 2

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        language, count = Counter(self.languages).most_common(1)[0]
        if count > 1:
            raise ValueError(f"{language} has more than one scorer")
        if self.max_windows > 1 and not all(scorer.head for scorer in self.scorers):
            raise ValueError("max_windows above 1 needs a trained combiner")
        if self.min_tokens > self.max_tokens:
            raise ValueError("min_tokens is above max_tokens")
        return self

    @property
    def languages(self) -> list[str]:
        return [language for scorer in self.scorers for language in scorer.languages]

    def scorer_of(self, language: str | None) -> ScorerSpec | None:
        return next((scorer for scorer in self.scorers if language in scorer.languages), None)
