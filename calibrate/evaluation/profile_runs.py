"""Runs from labelled texts, which each profile scores through the cache."""

import shlex
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from calibrate.data.examples import Example, warn_if_trained_on
from calibrate.data.scores import Numbers, Scores, ranked
from calibrate.evaluation.columns import grouping_columns
from calibrate.evaluation.run import Run
from telescope.cli.terminal import note
from telescope.detector import usable_thresholds
from telescope.profiles.profile import Profile
from telescope.scoring.judging import judge
from telescope.scoring.measurement import Measurement
from telescope.scoring.scorer import LENGTH_PENALTY
from telescope.settings import Settings


def profile_runs(
    names: Sequence[str], examples: Sequence[Example], by: Sequence[str], settings: Settings
) -> list[Run]:
    """Lengths are in the first profile's tokens, so that a band holds the same texts for all."""
    columns = grouping_columns([example.to_record() for example in examples], by, "Check --by.")
    profiles = {name: _loaded(name, settings.max_fpr) for name in names}
    names_differ = len({profile.name for profile in profiles.values()}) == len(profiles)
    runs = [
        _run(profile.name if names_differ else name, profile, examples, settings)
        for name, profile in profiles.items()
    ]
    tokens = runs[0].scores.tokens
    return [replace(r, scores=replace(r.scores, tokens=tokens), columns=columns) for r in runs]


def _loaded(name: str, max_fpr: float | None) -> Profile:
    """With the thresholds that the service would use."""
    profile = Profile.load(name)
    advice = f"telescope calibrate DATA --profile {shlex.quote(name)} --out DIR"
    return replace(profile, thresholds=usable_thresholds(profile, max_fpr, advice))


def _run(name: str, profile: Profile, examples: Sequence[Example], settings: Settings) -> Run:
    from calibrate.data.scoring import CachedScoring

    warn_if_trained_on(profile, examples)
    measurements = CachedScoring(profile, settings).measure([e.to_post() for e in examples])
    judgements = [judge(measurement, profile.thresholds) for measurement in measurements]
    measured = Scores.of(examples, measurements)
    parts = _parts(measurements)
    if uncalibrated := sum(judgement.reason == "uncalibrated" for judgement in judgements):
        note(
            f"Warning: {name} has no threshold for {uncalibrated:,} texts, so they count as"
            " undecided. The part `uncalibrated score` ranks them all the same."
        )
        parts = {"uncalibrated score": measured.score} | parts
    return Run(
        name=name,
        scores=replace(measured, score=ranked([judgement.score for judgement in judgements])),
        flagged=np.array([judgement.label == "machine" for judgement in judgements]),
        threshold=ranked([judgement.threshold for judgement in judgements]),
        ids=[example.id for example in examples],
        texts=[example.text for example in examples],
        parts=parts,
    )


def _parts(measurements: Sequence[Measurement]) -> dict[str, Numbers]:
    def column(values: Sequence[float | None]) -> Numbers:
        """A scored text that lacks the part cannot be ranked by it."""
        lacks = [
            v is None and m.score is not None for v, m in zip(values, measurements, strict=True)
        ]
        return np.where(lacks, np.nan, ranked(values))

    names = dict.fromkeys(name for measurement in measurements for name in measurement.parts)
    parts = {name: column([each.parts.get(name) for each in measurements]) for name in names}
    parts.pop(LENGTH_PENALTY, None)
    return parts and parts | {"binoculars": column([each.binoculars for each in measurements])}
