"""What `thresholds.json` holds."""

import math
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import pairwise
from statistics import fmean, pstdev
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

# Fewer human texts than 1% needs tell too little of a band's mean and deviation to use the tail.
_FPR_BEFORE_TAIL = 0.01
_TAIL_STEP = 1.02  # from one rank that the tail keeps to the next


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
        mean, deviation = self.mean_and_deviation
        return round((mean - score) / deviation, 4) if deviation else None

    @cached_property
    def mean_and_deviation(self) -> tuple[float, float]:
        scores = self.human_scores
        return (fmean(scores), pstdev(scores)) if scores else (0.0, 0.0)


class Tail(_Table):
    """The evidence of the human texts of all bands together, the highest first.

    One band has too few texts to say how rare a score under its lowest is. All of them can.
    """

    texts: int = Field(ge=1)
    ranks: list[int] = Field(min_length=1)  # from 1: the highest texts, then ever fewer of the rest
    evidence: list[float]  # at each of `ranks`

    @model_validator(mode="after")
    def _is_in_order(self) -> Self:
        ascends = all(low < high for low, high in pairwise([0, *self.ranks, self.texts + 1]))
        descends = all(high >= low for high, low in pairwise(self.evidence))
        if not (ascends and descends and len(self.ranks) == len(self.evidence)):
            raise ValueError("the ranks must ascend, each with an evidence that descends")
        return self

    @classmethod
    def of(cls, languages: Iterable[Sequence[Band]]) -> Self | None:
        """None if no language has enough human texts."""
        pooled = [
            evidence
            for bands in languages
            for band in _bands_at(bands, _FPR_BEFORE_TAIL)
            for score in band.human_scores
            if (evidence := band.evidence(score)) is not None
        ]
        pooled.sort(reverse=True)
        ranks = [1]
        while ranks[-1] < len(pooled):
            ranks.append(min(len(pooled), max(ranks[-1] + 1, int(ranks[-1] * _TAIL_STEP))))
        if not pooled:
            return None
        return cls(texts=len(pooled), ranks=ranks, evidence=[pooled[rank - 1] for rank in ranks])

    def reaches(self, fpr: float) -> bool:
        return _rank(self.texts, fpr) >= self.ranks[0]

    def p_value(self, band: Band, score: float) -> float:
        place = bisect_right(self.evidence, score, key=lambda each: _score_at(band, each))
        return self.ranks[place] / (self.texts + 1) if place < len(self.ranks) else 1.0

    def threshold(self, band: Band, fpr: float) -> float:
        """For a rate that it `reaches`. It never flags one of the band's own texts."""
        place = bisect_right(self.ranks, _rank(self.texts, fpr)) - 1
        return min(band.human_scores[0], _score_at(band, self.evidence[place]))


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
    accounts: AccountThresholds | None = Field(default=None, exclude_if=lambda value: value is None)
    tail: Tail | None = Field(default=None, exclude_if=lambda value: value is None)
    # The `profile` of verdicts that it was fitted on: the same models, with earlier thresholds.
    calibrated_from: list[str] = Field(default_factory=list, exclude_if=lambda value: not value)
    # As `accounts`, with a thread of people on one subject in the place of each account.
    campaigns: AccountThresholds | None = Field(
        default=None, exclude_if=lambda value: value is None
    )

    @model_validator(mode="after")
    def _bands_ascend(self) -> Self:
        for language, bands in self.languages.items():
            if any(low.min_tokens >= high.min_tokens for low, high in pairwise(bands)):
                raise ValueError(f"the bands of {language} do not ascend by min_tokens")
        return self

    def band(self, language: str | None, tokens: int) -> Band | None:
        bands = self.languages.get(language or "", [])
        return next((band for band in reversed(bands) if band.min_tokens <= tokens), None)

    def p_value(self, band: Band, score: float) -> float | None:
        """The band's own. Under its lowest human score, the tail's if that is smaller."""
        own = band.p_value(score)
        if own is None or self.tail is None or score >= band.human_scores[0]:
            return own
        is_large = _rank(len(band.human_scores), _FPR_BEFORE_TAIL)
        return min(own, self.tail.p_value(band, score)) if is_large else own

    def cascade_cut(self, language: str | None, tokens: int) -> float | None:
        band, margin = self.band(language, tokens), self.cascade_margins.get(language or "")
        return None if band is None or margin is None else band.threshold + max(margin, 0.0)

    def at_fpr(self, fpr: float) -> "ThresholdTable":
        """The table for another rate. A language with too few human texts is left with no band.

        A band with too few uses the tail. Without one that reaches the rate, it joins a neighbour.
        """
        tail, joined = self.tail, {name: _bands_at(b, fpr) for name, b in self.languages.items()}
        if tail is None and not all(joined.values()):
            tail = Tail.of(self.languages.values())
        languages = joined
        if tail and tail.reaches(fpr) and fpr < _FPR_BEFORE_TAIL:
            languages = {name: _with_tail(b, fpr, tail) for name, b in self.languages.items()}
        changes = {"objective": "fpr", "fpr": fpr, "languages": languages, "tail": tail}
        return self.model_copy(update=changes)


def conformal_threshold(sorted_scores: Sequence[float], fpr: float) -> float | None:
    """Flagging below this keeps the expected rate at or under `fpr`. None: too few scores."""
    rank = _rank(len(sorted_scores), fpr)
    return float(sorted_scores[rank - 1]) if rank else None


def _rank(texts: int, fpr: float) -> int:
    return min(texts, math.floor(round(fpr * (texts + 1), 9)))


def _score_at(band: Band, evidence: float) -> float:
    mean, deviation = band.mean_and_deviation
    return mean - deviation * evidence


def _with_tail(bands: Sequence[Band], fpr: float, tail: Tail) -> list[Band]:
    moved = []
    for band in _bands_at(bands, _FPR_BEFORE_TAIL):
        own = conformal_threshold(band.human_scores, fpr)
        threshold = tail.threshold(band, fpr) if own is None else own
        moved.append(band.model_copy(update={"threshold": threshold}))
    return moved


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
