"""What `thresholds.json` holds."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from statistics import fmean, pstdev
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator


class _Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Band(_Table):
    """Texts from `min_tokens` up to the next band's. A score below `threshold` is flagged."""

    min_tokens: int = Field(ge=0)
    threshold: float
    texts: int = Field(ge=0)
    human_scores: list[float] = Field(default_factory=list)

    @model_validator(mode="after")
    def _is_sorted(self) -> Self:
        self.human_scores.sort()
        return self

    def p_value(self, score: float) -> float | None:
        """The share of the band's human texts that scored this low, this text counted as one."""
        if not self.human_scores:
            return None
        return (bisect_right(self.human_scores, score) + 1) / (len(self.human_scores) + 1)

    def evidence(self, score: float) -> float | None:
        """By how many standard deviations `score` is below the mean of the band's human texts."""
        mean, deviation = self._mean_and_deviation
        return round((mean - score) / deviation, 4) if deviation else None

    @cached_property
    def _mean_and_deviation(self) -> tuple[float, float]:
        scores = self.human_scores
        return (fmean(scores), pstdev(scores)) if scores else (0.0, 0.0)


class Probe(_Table):
    """A score from calibration, which the serving device must reproduce."""

    text: str
    language: str
    score: float


class AccountThresholds(_Table):
    """How evidence varies among people, and the score above which an account is flagged."""

    mean: float  # of people's own means
    between: float = Field(gt=0)  # the standard deviation of those means
    within: float = Field(gt=0)  # that of one person's posts about their own mean
    threshold: float
    authors: int = Field(ge=0)  # the people that it was fitted on


class ThresholdTable(_Table):
    format: Literal[1] = 1
    fingerprint: str
    objective: Literal["fpr", "f1"]
    fpr: float | None = Field(default=None, gt=0, lt=1)
    probes: list[Probe] = Field(default_factory=list)
    languages: dict[str, list[Band]]
    # By language: how far above its threshold the cheap parts must put a post to clear it.
    cascade_margins: dict[str, float] = Field(default_factory=dict)
    # Left out of the file when unset, so that earlier releases still read the table.
    accounts: AccountThresholds | None = Field(default=None, exclude_if=lambda value: value is None)

    @model_validator(mode="after")
    def _bands_ascend(self) -> Self:
        for language, bands in self.languages.items():
            if any(low.min_tokens >= high.min_tokens for low, high in pairwise(bands)):
                raise ValueError(f"the bands of {language} do not ascend by min_tokens")
        return self

    def band(self, language: str | None, tokens: int) -> Band | None:
        bands = self.languages.get(language or "", [])
        return next((band for band in reversed(bands) if band.min_tokens <= tokens), None)

    def cascade_cut(self, language: str | None, tokens: int) -> float | None:
        band, margin = self.band(language, tokens), self.cascade_margins.get(language or "")
        return None if band is None or margin is None else band.threshold + max(margin, 0.0)

    def at_fpr(self, fpr: float) -> "ThresholdTable":
        """The table for another rate. A band with too few human texts joins its neighbour."""
        languages = {name: _bands_at(bands, fpr) for name, bands in self.languages.items()}
        return self.model_copy(update={"objective": "fpr", "fpr": fpr, "languages": languages})


def conformal_threshold(sorted_scores: Sequence[float], fpr: float) -> float | None:
    """Flagging below this keeps the expected rate at or under `fpr`. None: too few scores."""
    rank = min(len(sorted_scores), math.floor(round(fpr * (len(sorted_scores) + 1), 9)))
    return float(sorted_scores[rank - 1]) if rank else None


def _bands_at(bands: Sequence[Band], fpr: float) -> list[Band]:
    joined: list[tuple[int, list[float]]] = []
    for band in bands:
        if not joined or conformal_threshold(joined[-1][1], fpr) is not None:
            joined.append((band.min_tokens, []))
        joined[-1][1].extend(band.human_scores)
    if len(joined) > 1 and conformal_threshold(joined[-1][1], fpr) is None:
        _, leftover = joined.pop()
        joined[-1][1].extend(leftover)
    return [
        Band(min_tokens=min_tokens, threshold=threshold, texts=len(scores), human_scores=scores)
        for min_tokens, scores in joined
        if (threshold := conformal_threshold(sorted(scores), fpr)) is not None
    ]
