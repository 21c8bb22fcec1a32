"""Scores data sets on the serving path, through the cache, with progress and an estimate."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import timedelta

from rich.progress import Progress

from calibrate.cache import DiskResults
from telescope.measurement import Measurement
from telescope.monitor import BatchReport, Monitor
from telescope.pipeline import Evidence, Pipeline
from telescope.post import Post
from telescope.profile import Profile
from telescope.settings import Settings
from telescope.spec import ScorerSpec
from telescope.terminal import note, progress_bar
from telescope.thresholds import Probe

# Model-written.
_PROBE_TEXTS = (
    "The library opens at nine on weekdays, and the reading room on the second floor stays open"
    " until eight in the evening during exams.",
    "La biblioteca abre a las nueve entre semana, y la sala de lectura cierra más tarde.",
)
_SECONDS_BEFORE_ESTIMATE = 10


class _Clock(Monitor):
    """Fills the bar, and says how long the rest will take once the speed is known."""

    def __init__(self, progress: Progress, tokens: int) -> None:
        self._progress = progress
        self._task = progress.add_task("Scoring tokens", total=tokens)
        self._total, self._done, self._seconds = tokens, 0, 0.0

    def scored(self, batch: BatchReport) -> None:
        self._progress.advance(self._task, batch.tokens)
        self._done += batch.tokens
        earlier, self._seconds = self._seconds, self._seconds + batch.seconds
        if earlier < _SECONDS_BEFORE_ESTIMATE <= self._seconds:
            left = timedelta(seconds=round((self._total - self._done) * self._seconds / self._done))
            note(f"About {left} to go. If you interrupt it, the same command goes on from there.")


class CachedScoring:
    def __init__(self, profile: Profile, settings: Settings) -> None:
        store = DiskResults(settings.cache_dir)
        self.pipeline = Pipeline.from_settings(profile.spec, store, settings)
        self._runner = self.pipeline.runner

    def measure(self, posts: Sequence[Post]) -> list[Measurement]:
        readings = [self.pipeline.read(post) for post in posts]
        unseen = sum(
            self._unseen_tokens(
                scorer,
                [
                    window.text
                    for reading in readings
                    if reading.unscored.language in scorer.languages
                    for window in reading.windows
                ],
            )
            for scorer in self.pipeline.spec.scorers
        )
        with self._showing_progress(len(posts), unseen):
            return self.pipeline.measure_readings(readings)

    def evidence(self, scorer: ScorerSpec, windows: Sequence[str]) -> list[Evidence | None]:
        """What a head is fitted on. `windows` are clean texts."""
        with self._showing_progress(len(windows), self._unseen_tokens(scorer, windows)):
            return self.pipeline.evidence(scorer, windows)

    def probes(self) -> list[Probe]:
        """A few scores of each scorer, for the serving device to reproduce."""
        languages = [scorer.languages[0] for scorer in self.pipeline.spec.scorers]
        posts = [Post(text, language=language) for language in languages for text in _PROBE_TEXTS]
        return [
            Probe(text=post.text, language=post.language or "", score=measurement.score)
            for post, measurement in zip(posts, self.pipeline.measure(posts), strict=True)
            if measurement.score is not None
        ]

    def _unseen_tokens(self, scorer: ScorerSpec, texts: Sequence[str]) -> int:
        return sum(
            len(ids)
            for stage in self.pipeline.residents.stages(scorer)
            for ids in set(map(stage.tokenise, texts))
            if self._runner.store.get(stage.key, ids) is None
        )

    @contextmanager
    def _showing_progress(self, texts: int, tokens: int) -> Iterator[None]:
        note(f"Scoring {texts:,} texts: {tokens:,} tokens are not in the cache yet.")
        with progress_bar() as progress:
            self.pipeline.runner = replace(self._runner, monitor=_Clock(progress, tokens))
            try:
                yield
            finally:
                self.pipeline.runner = self._runner
