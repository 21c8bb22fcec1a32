"""From posts to measurements: the one path of the service, replay and calibration."""

import math
import time
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Self

from telescope.batching import BatchLimits
from telescope.binoculars import TokenStatistics
from telescope.combining import CascadeCut, cleared, scored
from telescope.head import Head
from telescope.measurement import Measurement
from telescope.models.residents import Residents
from telescope.monitor import Monitor
from telescope.post import Post
from telescope.reading import Reading, read
from telescope.settings import Settings
from telescope.spec import ProfileSpec, ScorerSpec
from telescope.stages import ResultStore, StageRunner
from telescope.warm_up import learn_token_budget

_POSTS_AT_ONCE = 512


@dataclass(frozen=True)
class Evidence:
    """What a scorer's models made of one window."""

    statistics: list[TokenStatistics]  # one for each pair
    encoder_logit: float


class Pipeline:
    """Keeps a profile's models resident. Not safe to call from two threads at once."""

    def __init__(
        self,
        spec: ProfileSpec,
        store: ResultStore,
        *,
        device: str,
        dtype: str,
        batch_size: int | None,
        batch_tokens: int | None,
        gpu_options: Sequence[str],
    ) -> None:
        self.spec = spec
        self._heads = {s.head: Head.load(s.head, s.languages) for s in spec.scorers if s.head}
        self.residents = Residents(spec, device, dtype, gpu_options)
        if batch_tokens is None and self.residents.on_gpu:
            stages = [stage for scorer in spec.scorers for stage in self.residents.stages(scorer)]
            batch_tokens = learn_token_budget(stages, spec.max_tokens)
        self.runner = StageRunner(BatchLimits.of(batch_size, batch_tokens), store, Monitor())

    @classmethod
    def from_settings(cls, spec: ProfileSpec, store: ResultStore, settings: Settings) -> Self:
        names = {"device", "dtype", "batch_size", "batch_tokens", "gpu_options"}
        return cls(spec, store, **settings.model_dump(include=names))

    def read(self, post: Post) -> Reading:
        return read(post, self.spec, self.residents.tokenizer)

    def measure(self, posts: Sequence[Post], cut: CascadeCut | None = None) -> list[Measurement]:
        """Later posts are cleaned, identified and tokenised while the models run."""

        def read_from(start: int) -> tuple[list[Reading], float]:
            started = time.perf_counter()
            readings = [self.read(post) for post in posts[start : start + _POSTS_AT_ONCE]]
            return readings, time.perf_counter() - started

        measurements = []
        starts = range(0, len(posts), _POSTS_AT_ONCE)
        with ThreadPoolExecutor(max_workers=1) as reader:
            for readings, seconds in (reader.map if len(starts) > 1 else map)(read_from, starts):
                self.runner.monitor.tokenised(len(readings), seconds)
                measurements += self.measure_readings(readings, cut)
        return measurements

    def measure_readings(
        self, readings: Sequence[Reading], cut: CascadeCut | None = None
    ) -> list[Measurement]:
        measurements = [reading.unscored for reading in readings]
        for scorer in self.spec.scorers:
            own = {
                index: reading
                for index, reading in enumerate(readings)
                if reading.windows and reading.unscored.language in scorer.languages
            }
            for index, measurement in self._measure_with(scorer, own, cut):
                measurements[index] = measurement
        return measurements

    def _measure_with(
        self, scorer: ScorerSpec, readings: dict[int, Reading], cut: CascadeCut | None
    ) -> Iterator[tuple[int, Measurement]]:
        head = self._heads[scorer.head] if scorer.head else None
        texts = _texts(readings.values())
        logits = dict(zip(texts, self._encoder_logits(scorer, texts), strict=True))
        cheap = {text: head.cheap_parts(text, logits[text]) if head else {} for text in logits}
        remaining = {}
        for index, reading in readings.items():
            if head and cut and (early := cleared(reading, cheap, head, cut)):
                yield index, early
            else:
                remaining[index] = reading
        texts = _texts(remaining.values())
        statistics = dict(zip(texts, self.statistics(scorer, texts), strict=True))
        for index, reading in remaining.items():
            yield index, scored(reading, cheap, statistics, head)

    def statistics(
        self, scorer: ScorerSpec, texts: Sequence[str]
    ) -> list[list[TokenStatistics] | None]:
        """For each text, those of each pair; or None if it does not fit in memory."""
        by_pair = [self.runner.run(self.residents.pair(pair), texts) for pair in scorer.pairs]
        return [
            None
            if any(result is None for result in results)
            else [TokenStatistics(*result) for result in results]
            for results in zip(*by_pair, strict=True)
        ]

    def evidence(self, scorer: ScorerSpec, texts: Sequence[str]) -> list[Evidence | None]:
        found = zip(
            self.statistics(scorer, texts), self._encoder_logits(scorer, texts), strict=True
        )
        return [Evidence(statistics, logit) if statistics else None for statistics, logit in found]

    def _encoder_logits(self, scorer: ScorerSpec, texts: Sequence[str]) -> list[float]:
        if scorer.encoder is None:
            return [0.0] * len(texts)
        results = self.runner.run(self.residents.encoder(scorer.encoder), texts)
        return [math.nan if result is None else result.item() for result in results]


def _texts(readings: Iterable[Reading]) -> list[str]:
    return [window.text for reading in readings for window in reading.windows]
