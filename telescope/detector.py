"""The plugin: texts in, verdicts out."""

import asyncio
import logging
import math
import os
import shlex
import threading
import weakref
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import datetime
from typing import TYPE_CHECKING, get_args

from pydantic import TypeAdapter, ValidationError

from telescope.errors import UserError
from telescope.monitor import Monitor
from telescope.post import Markup, Post
from telescope.profiles.profile import Profile
from telescope.profiles.thresholds import ThresholdTable
from telescope.scoring.gathering import Gatherer
from telescope.scoring.judging import judge
from telescope.scoring.measurement import Measurement
from telescope.scoring.runner import BatchRunner, RecentResults
from telescope.settings import Settings
from telescope.text.language import identify
from telescope.verdict import SummaryLanguage, UtcTime, Verdict

if TYPE_CHECKING:
    from telescope.scoring.explanation import Explanation
    from telescope.scoring.pipeline import Pipeline

# Wide enough for 16-bit floats, and far too narrow for other weights.
_RATIO_TOLERANCE = 0.03
_HEAD_TOLERANCE = 0.5

_TIME: TypeAdapter[datetime | None] = TypeAdapter(UtcTime | None)


class Detector:
    """A profile's resident models and thresholds. Safe to call from several threads."""

    def __init__(
        self,
        profile: Profile,
        thresholds: ThresholdTable | None,
        pipeline: "Pipeline",
        cascade: bool,
        summary_language: SummaryLanguage = "en",
    ) -> None:
        """Use `load`."""
        self._thresholds = thresholds
        self._summary_language = summary_language
        self._cut = thresholds.cascade_cut if thresholds and cascade else None
        self._pipeline = pipeline
        self._lock = threading.Lock()
        itself = weakref.proxy(self)  # a cycle would keep the models after the last reference goes
        self._gatherer = Gatherer(lambda posts: itself.detect(posts), pipeline.runner.limits.tokens)
        self.name = profile.id(thresholds, cascade)

    @classmethod
    def load(
        cls,
        profile: str | os.PathLike[str] = "default",
        *,
        max_fpr: float | None = None,
        cascade: bool = False,
        device: str = "auto",
        dtype: str = "auto",
        batch_size: int | None = None,
        batch_tokens: int | None = None,
        gpu_options: Sequence[str] = (),
        monitor: Monitor | None = None,
        markup: Markup = "auto",
        summary_language: SummaryLanguage = "en",
    ) -> "Detector":
        """Load a built-in profile or a folder. Reads no settings, and raises UserError.

        `max_fpr` moves the thresholds to that false positive rate, without recalibrating.
        `cascade` lets the profile's cheap parts clear plainly human posts.
        `markup` is what the posts are written in: by default, whatever each one looks like.
        Quotations and code are not scored, except under `plain`.
        """
        if any(limit is not None and limit < 1 for limit in (batch_size, batch_tokens)):
            raise UserError("batch_size and batch_tokens are at least 1, or None for the default.")
        if markup not in get_args(Markup):
            raise UserError(f"{markup!r} is not a markup. Use {', '.join(get_args(Markup))}.")
        if summary_language not in (languages := get_args(SummaryLanguage)):
            raise UserError(f"No summary is in {summary_language!r}. Use {', '.join(languages)}.")
        loaded = Profile.load(profile)
        advice = f"telescope calibrate DATA --profile {shlex.quote(os.fspath(profile))} --out DIR"
        thresholds = usable_thresholds(loaded, max_fpr, advice)
        if cascade and not (thresholds and thresholds.cascade_margins):
            raise UserError(
                f"{loaded.name} has no calibrated part that is cheaper than its pair. Turn the"
                " cascade off, or use default or a calibrated profile of the fused recipe."
            )

        with ThreadPoolExecutor(1) as thread:  # the identifier loads while torch is imported
            thread.submit(identify, "Loading.", loaded.spec.identifier)
            from telescope.scoring.pipeline import Pipeline

        pipeline = Pipeline(
            loaded.spec,
            RecentResults(),
            device=device,
            dtype=dtype,
            batch_size=batch_size,
            batch_tokens=batch_tokens,
            gpu_options=gpu_options,
            markup=markup,
            monitor=monitor,
        )
        _check_probes(pipeline, thresholds, advice)
        return cls(loaded, thresholds, pipeline, cascade, summary_language)

    @classmethod
    def from_settings(cls, settings: Settings, monitor: Monitor | None = None) -> "Detector":
        return cls.load(
            settings.profile,
            max_fpr=settings.max_fpr,
            cascade=settings.cascade,
            device=settings.device,
            dtype=settings.dtype,
            batch_size=settings.batch_size,
            batch_tokens=settings.batch_tokens,
            gpu_options=settings.gpu_options,
            markup=settings.markup,
            summary_language=settings.summary_language,
            monitor=monitor,
        )

    def detect(self, texts: Iterable[str | Post]) -> list[Verdict]:
        """One verdict for each text, in order. Without an id of its own, its place from 1."""
        posts = checked_posts(texts)
        with self._lock:
            measurements = self._pipeline.measure(posts, self._cut)
        return list(map(self._verdict, posts, measurements))

    async def detect_async(self, texts: Iterable[str | Post]) -> list[Verdict]:
        """`detect` off the event loop. Callers that wait at the same time share batches."""
        return await asyncio.wrap_future(self._gatherer.submit(checked_posts(texts)))

    def explain(self, text: str | Post) -> "Explanation":
        """The verdict that `detect` gives, with the weight of each sentence and each part in it."""
        from telescope.scoring.explanation import Explanation, reasons, token_probabilities

        [post] = checked_posts([text])
        with self._lock:
            prepared = self._pipeline.prepare(post)
            [measurement] = self._pipeline.measure_prepared([prepared], self._cut)
            parts, sentences = reasons(self._pipeline, post, prepared, measurement)
            tokens = token_probabilities(self._pipeline, post)
        return Explanation(self._verdict(post, measurement), parts, tokens, sentences)

    def _verdict(self, post: Post, measurement: Measurement) -> Verdict:
        return Verdict(
            id=post.id or "",
            language=measurement.language,
            tokens=measurement.tokens,
            truncated=measurement.truncated,
            binoculars=measurement.binoculars,
            evasion=list(measurement.evasion),
            profile=self.name,
            source=post.source,
            fields=dict(post.fields),
            author=None if post.author is None else str(post.author),
            time=post.time,
            numbered=post.numbered and post.author is not None,
            text_digest=measurement.text_digest,
            quoted=measurement.quoted,
            **judge(measurement, self._thresholds, self._summary_language)._asdict(),
        )


def checked_posts(texts: Iterable[str | Post]) -> list[Post]:
    """Each with an id, and with its time in UTC."""
    if isinstance(texts, str):
        raise TypeError("Pass a list of texts, not one text: detect([text]).")
    posts = []
    for place, text in enumerate(texts, 1):
        post = text if isinstance(text, Post) else Post(text)
        if not isinstance(post.text, str):
            raise TypeError(f"Text {place} is {type(post.text).__name__}, not str.")
        try:
            time = _TIME.validate_python(post.time)
        except ValidationError:  # now, and not once it shares a batch with other callers' posts
            raise ValueError(f"The time of post {place} is not a datetime or ISO 8601.") from None
        if post.id is None:
            post = replace(post, id=str(place), numbered=True)
        posts.append(replace(post, id=str(post.id), time=time))
    return posts


def usable_thresholds(
    profile: Profile, max_fpr: float | None, advice: str
) -> ThresholdTable | None:
    """The profile's table, at `max_fpr` if given. An error tells the user to run `advice`."""
    table = profile.thresholds
    if table and table.fingerprint != profile.fingerprint:
        raise UserError(
            f"The thresholds of {profile.name} were calibrated for other models, cleaning or"
            f" token limits. Run: {advice}"
        )
    if max_fpr is None:
        return table
    if not 0 < max_fpr < 1:
        raise UserError(f"The false positive rate {max_fpr} is not between 0 and 1. 1% is 0.01.")
    moved = table.at_fpr(max_fpr) if table else None
    needs = f"A false positive rate of {max_fpr:g} needs {math.ceil(1 / max_fpr) - 1} human texts"
    if not (moved and any(moved.languages.values())):
        raise UserError(
            f"{needs}, and {profile.name} has fewer. Allow a higher rate, or run with more texts:"
            f" {advice}"
        )
    if short := [name for name, bands in moved.languages.items() if not bands]:
        logging.getLogger(__name__).warning(
            "%s. %s has too few in %s, where posts will be undecided.",
            *(needs, profile.name, ", ".join(short)),
        )
    return moved


def _check_probes(pipeline: "Pipeline", thresholds: ThresholdTable | None, advice: str) -> None:
    """Also warms the models."""
    probes = thresholds.probes if thresholds else []
    posts = [pipeline.prepare_probe(probe.text, probe.language) for probe in probes]
    measured = pipeline.measure_prepared(posts, runner=BatchRunner.uncached(pipeline.runner.limits))
    for probe, now in zip(probes, measured, strict=True):
        tolerance = _HEAD_TOLERANCE if now.parts else _RATIO_TOLERANCE
        if now.score is None or abs(now.score - probe.score) > tolerance:
            raise UserError(
                f"A text that scored {probe.score:.4f} in calibration scores {now.score} here, so"
                f" the thresholds do not hold. Set TELESCOPE_DTYPE=float32, or run: {advice}"
            )
