"""Scores data sets on the serving path, through the cache, with progress and an estimate."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from calibrate.data.cache import DiskResults
from telescope.cli.terminal import ProgressBar, loading_models, note, progress
from telescope.models.batch_model import Floats
from telescope.monitor import BatchReport, Monitor
from telescope.post import Post
from telescope.profiles.profile import Profile
from telescope.profiles.thresholds import Probe
from telescope.scoring.measurement import Measurement
from telescope.scoring.parts import Part
from telescope.scoring.parts.probe import ProbePart
from telescope.scoring.pipeline import Pipeline
from telescope.scoring.runner import BatchRunner
from telescope.scoring.scorer import CascadeCut, NumbersByText
from telescope.settings import Settings
from telescope.text.language import unsupported_advice

# Model-written.
_PROBE_TEXTS = (
    "The library opens at nine on weekdays, and the reading room on the second floor stays open"
    " until eight in the evening during exams.",
    "La biblioteca abre a las nueve entre semana, y la sala de lectura cierra más tarde.",
)


class _BatchProgress(Monitor):
    def __init__(self, bar: ProgressBar) -> None:
        self._bar = bar

    def scored(self, batch: BatchReport) -> None:
        self._bar.advance(batch.tokens)


@contextmanager
def batch_progress(title: str, tokens: int) -> Iterator[Monitor]:
    with progress(title, tokens, resumable=True) as bar:
        yield _BatchProgress(bar)


def report_unscored(measurements: Sequence[Measurement], profile: Profile, outcome: str) -> None:
    if reasons := Counter(filter(None, (each.reason for each in measurements))):
        counts = ", ".join(f"{reason} {count:,}" for reason, count in reasons.most_common())
        note(f"{outcome}, as they have no score: {counts}.")
    unsupported = (each for each in measurements if each.reason == "unsupported_language")
    if languages := Counter(each.language for each in unsupported):
        note(unsupported_advice(languages, profile.spec.languages))


class CachedScoring:
    def __init__(self, profile: Profile, settings: Settings, cut: CascadeCut | None = None) -> None:
        """With `cut`, `measure` goes through the cascade."""
        self._cut = cut
        self._store = DiskResults(settings.cache_dir)
        with loading_models(profile.name):
            self.pipeline = Pipeline.from_settings(profile.spec, self._store, settings)

    def measure(self, posts: Sequence[Post]) -> list[Measurement]:
        prepared = [self.pipeline.prepare(post) for post in posts]
        unseen = sum(
            self._unseen_tokens(
                [scorer.parts[name] for name in scorer.combiner.parts],
                [
                    segment.text
                    for post in prepared
                    if post.unscored.language in scorer.spec.languages
                    for segment in post.segments
                ],
            )
            for scorer in self.pipeline.scorers
        )
        with self._runner(len(posts), unseen) as runner:
            return self.pipeline.measure_prepared(prepared, self._cut, runner)

    def numbers(self, names: Sequence[str], segments: Sequence[str]) -> NumbersByText:
        """What those parts of the first scorer make of clean texts, to fit a combiner on."""
        scorer = self.pipeline.scorers[0]
        unseen = self._unseen_tokens([scorer.parts[name] for name in names], segments)
        with self._runner(len(segments), unseen) as runner:
            return scorer.numbers(names, segments, runner)

    def states(self, probe: ProbePart, segments: Sequence[str]) -> list[Floats | None]:
        """The encoder's pooled states for clean texts, to fit a probe on."""
        with self._runner(len(segments), self._unseen_tokens([probe], segments)) as runner:
            return probe.states(segments, runner)

    def probes(self) -> list[Probe]:
        """A few scores of each scorer, for the serving device to reproduce."""
        languages = [scorer.languages[0] for scorer in self.pipeline.spec.scorers]
        probes = [(text, language) for language in languages for text in _PROBE_TEXTS]
        measured = self.pipeline.measure_prepared([self.pipeline.prepare_probe(*p) for p in probes])
        return [
            Probe(text=text, language=language, score=measurement.score)
            for (text, language), measurement in zip(probes, measured, strict=True)
            if measurement.score is not None
        ]

    def _unseen_tokens(self, parts: Iterable[Part], texts: Sequence[str]) -> int:
        inputs = {
            (part.model.key, part.model.tokenise(part.input_of(text)))
            for part in parts
            if part.model
            for text in texts
        }
        return sum(len(ids) for key, ids in inputs if self._store.get(key, ids) is None)

    @contextmanager
    def _runner(self, texts: int, tokens: int) -> Iterator[BatchRunner]:
        note(f"Scoring {texts:,} texts: {tokens:,} tokens are not in the cache yet.")
        with batch_progress("Scoring", tokens) as monitor:
            yield replace(self.pipeline.runner, monitor=monitor)
