"""From posts to measurements: the one path of the service, replay and calibration."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from telescope.binoculars import TokenStatistics, binoculars
from telescope.head import Head, pair_features
from telescope.measurement import Measurement, WindowScore
from telescope.models.residents import Residents
from telescope.post import Post
from telescope.reading import Reading, read
from telescope.spec import ProfileSpec, ScorerSpec
from telescope.stages import StageRunner


@dataclass(frozen=True)
class Evidence:
    """What a scorer's models made of one window."""

    statistics: list[TokenStatistics]  # one for each pair
    encoder_logit: float


class Pipeline:
    """Keeps a profile's models resident. Not safe to call from two threads at once."""

    def __init__(self, spec: ProfileSpec, device: str, dtype: str, runner: StageRunner) -> None:
        self.spec = spec
        self.runner = runner
        self._heads = {s.head: Head.load(s.head, s.languages) for s in spec.scorers if s.head}
        self.residents = Residents(spec, device, dtype)

    def read(self, post: Post) -> Reading:
        return read(post, self.spec, self.residents.tokenizer)

    def measure(self, posts: Sequence[Post]) -> list[Measurement]:
        started = time.perf_counter()
        readings = [self.read(post) for post in posts]
        self.runner.monitor.tokenised(len(posts), time.perf_counter() - started)
        return self.measure_readings(readings)

    def measure_readings(self, readings: Sequence[Reading]) -> list[Measurement]:
        measurements = [reading.unscored for reading in readings]
        for scorer in self.spec.scorers:
            own = {
                index: reading
                for index, reading in enumerate(readings)
                if reading.windows and reading.unscored.language in scorer.languages
            }
            texts = [window.text for reading in own.values() for window in reading.windows]
            evidence = iter(self.evidence(scorer, texts))
            for index, reading in own.items():
                found = [next(evidence) for _ in reading.windows]
                measurements[index] = _measurement(reading, found, self._head(scorer))
        return measurements

    def evidence(self, scorer: ScorerSpec, texts: Sequence[str]) -> list[Evidence | None]:
        by_pair = [self.runner.run(self.residents.pair(pair), texts) for pair in scorer.pairs]
        logits = [0.0] * len(texts)
        if scorer.encoder:
            results = self.runner.run(self.residents.encoder(scorer.encoder), texts)
            logits = [math.nan if result is None else result.item() for result in results]
        return [
            None
            if any(result is None for result in results)
            else Evidence([TokenStatistics(*result) for result in results], logit)
            for logit, *results in zip(logits, *by_pair, strict=True)
        ]

    def _head(self, scorer: ScorerSpec) -> Head | None:
        return self._heads[scorer.head] if scorer.head else None


def _measurement(
    reading: Reading, found: Sequence[Evidence | None], head: Head | None
) -> Measurement:
    """A post scores as its lowest window, so that a human opening hides nothing."""
    language = reading.unscored.language or ""
    windows: list[Measurement] = []
    for evidence in found:
        if evidence is None:
            return replace(reading.unscored, reason="unscorable")
        score = ratio = fmean(binoculars(statistics) for statistics in evidence.statistics)
        parts = {}
        if head:
            parts = head.parts(
                language, pair_features(evidence.statistics[0]), evidence.encoder_logit
            )
            score = sum(parts.values()) + head.window_penalty(len(found))
        if not math.isfinite(score):
            return replace(reading.unscored, reason="unscorable")
        windows.append(replace(reading.unscored, binoculars=ratio, score=score, parts=parts))
    scores = [window.score or 0.0 for window in windows]
    return replace(
        windows[scores.index(min(scores))],
        windows=tuple(map(WindowScore, (window.span for window in reading.windows), scores)),
    )
