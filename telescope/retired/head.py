"""The fused score as one fixed sum, before profiles listed their parts."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean

import numpy as np

from telescope.models.batch_model import Floats
from telescope.profiles.weights import Weights, save_weights
from telescope.scoring.binoculars import TokenStatistics, binoculars
from telescope.scoring.measurement import Measurement, SegmentScore
from telescope.scoring.parts.ngrams import Ngrams
from telescope.scoring.parts.pair import pair_numbers
from telescope.scoring.preparing import PreparedPost
from telescope.scoring.scorer import CascadeCut
from telescope.scoring.stretches import scores_in_context

STATISTICS = "statistics"
CheapParts = Mapping[str, dict[str, float]]


@dataclass(frozen=True)
class Evidence:
    statistics: list[TokenStatistics]
    encoder_logit: float


def pair_features(statistics: TokenStatistics) -> Floats:
    return np.array(list(pair_numbers(statistics).values()), np.float32)


@dataclass(frozen=True)
class Head:
    statistics: dict[str, Floats]
    encoder: Floats
    ngrams: Ngrams | None
    tail_scale: float

    def cheap_parts(self, text: str, encoder_logit: float) -> dict[str, float]:
        parts = {"encoder": float(self.encoder @ [encoder_logit, 1.0])}
        return parts | ({"ngrams": self.ngrams.logit(text)} if self.ngrams else {})

    def statistics_part(self, language: str, statistics: TokenStatistics) -> float:
        return float(self.statistics[language] @ [*pair_numbers(statistics).values(), 1.0])

    def save(self, file: Path) -> None:
        arrays = {f"{STATISTICS}.{name}": each for name, each in self.statistics.items()}
        arrays |= self.ngrams.arrays() if self.ngrams else {}
        save_weights({**arrays, "encoder": self.encoder, "tail_scale": [self.tail_scale]}, file)

    @classmethod
    def load(cls, file: str, languages: list[str]) -> "Head":
        stored = Weights(file)
        statistics = {name: stored[f"{STATISTICS}.{name}"] for name in languages}
        return cls(statistics, stored["encoder"], Ngrams.among(stored), stored["tail_scale"].item())


def cleared(
    reading: PreparedPost, cheap: CheapParts, head: Head, cut: CascadeCut
) -> Measurement | None:
    least = cut(reading.unscored.language, reading.unscored.tokens)
    own = [sum(cheap[segment.text].values()) for segment in reading.segments]
    if least is None or not all(map(math.isfinite, own)):
        return None
    score = min(scores_in_context(own, head.tail_scale))
    return replace(reading.unscored, score=score, cleared=True) if score >= least else None


def scored(
    reading: PreparedPost,
    cheap: CheapParts,
    statistics: Mapping[str, list[TokenStatistics] | None],
    head: Head | None,
) -> Measurement:
    post, own, measurements = reading.unscored, [], []
    for segment in reading.segments:
        if (pairs := statistics[segment.text]) is None:
            return replace(post, reason="unscorable")
        ratio, parts = fmean(map(binoculars, pairs)), {}
        if head:
            parts = {STATISTICS: head.statistics_part(post.language or "", pairs[0])}
            parts |= cheap[segment.text]
        own.append(sum(parts.values()) if head else ratio)
        measurements.append(replace(post, binoculars=ratio, parts=parts))
    if not all(map(math.isfinite, own)):
        return replace(post, reason="unscorable")
    scores = scores_in_context(own, head.tail_scale) if head else own
    segments = tuple(map(SegmentScore, (segment.span for segment in reading.segments), scores))
    return replace(measurements[own.index(min(own))], score=min(scores), segments=segments)
