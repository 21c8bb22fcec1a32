"""From posts to measurements: the one path of the service, replay and calibration."""

import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Self

from telescope.models.loaded import LoadedModels
from telescope.models.warm_up import learn_token_budget
from telescope.monitor import Monitor
from telescope.post import Markup, Post
from telescope.profiles.spec import ProfileSpec
from telescope.scoring.measurement import Measurement
from telescope.scoring.preparing import PreparedPost, Preparer
from telescope.scoring.runner import BatchRunner, ResultStore
from telescope.scoring.scorer import CascadeCut, Scorer
from telescope.settings import BatchLimits, Settings

_POSTS_AT_ONCE = 512


class Pipeline:
    """Keeps a profile's models resident. Not safe to call from two threads at once.

    A call runs its batches with `self.runner`, unless it is given a `runner` of its own.
    """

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
        markup: Markup = "auto",
        monitor: Monitor | None = None,
    ) -> None:
        self.spec = spec
        self.models = LoadedModels(spec, device, dtype, gpu_options)
        self.scorers = [Scorer(scorer, self.models) for scorer in spec.scorers]
        self._preparer = Preparer(spec, self.models.tokenizer, markup)
        if batch_tokens is None and self.models.on_gpu:
            batch_tokens = learn_token_budget(self.models.batch_models, spec.max_tokens)
        limits = BatchLimits.of(batch_size, batch_tokens)
        self.runner = BatchRunner(limits, store, monitor or Monitor())

    @classmethod
    def from_settings(cls, spec: ProfileSpec, store: ResultStore, settings: Settings) -> Self:
        names = {"device", "dtype", "batch_size", "batch_tokens", "gpu_options", "markup"}
        return cls(spec, store, **settings.model_dump(include=names))

    def prepare(self, post: Post) -> PreparedPost:
        return self._preparer.prepare(post)

    def prepare_probe(self, text: str, language: str) -> PreparedPost:
        return self._preparer.prepare_probe(text, language)

    def scorer_of(self, language: str | None) -> Scorer | None:
        return next((each for each in self.scorers if language in each.spec.languages), None)

    def measure(
        self,
        posts: Sequence[Post],
        cut: CascadeCut | None = None,
        runner: BatchRunner | None = None,
    ) -> list[Measurement]:
        """Past the first few hundred, posts are prepared while the models run."""
        runner = runner or self.runner

        def prepare_from(start: int) -> tuple[list[PreparedPost], float]:
            started = time.perf_counter()
            prepared = [self.prepare(post) for post in posts[start : start + _POSTS_AT_ONCE]]
            return prepared, time.perf_counter() - started

        measurements = []
        starts = range(0, len(posts), _POSTS_AT_ONCE)
        with ThreadPoolExecutor(max_workers=1) as thread:
            for prepared, seconds in (thread.map if len(starts) > 1 else map)(prepare_from, starts):
                runner.monitor.tokenised(len(prepared), seconds)
                measurements += self.measure_prepared(prepared, cut, runner)
        return measurements

    def measure_prepared(
        self,
        posts: Sequence[PreparedPost],
        cut: CascadeCut | None = None,
        runner: BatchRunner | None = None,
    ) -> list[Measurement]:
        measurements = [post.unscored for post in posts]
        for scorer in self.scorers:
            own = [
                at
                for at, post in enumerate(posts)
                if post.segments and post.unscored.language in scorer.spec.languages
            ]
            found = scorer.measure([posts[at] for at in own], runner or self.runner, cut)
            for at, measurement in zip(own, found, strict=True):
                measurements[at] = measurement
        return measurements
