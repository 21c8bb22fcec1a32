"""Runs from labelled texts, which each profile scores through the cache."""

import shlex
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from calibrate.data.examples import Example, sample
from calibrate.data.scores import Numbers, Scores, ranked
from calibrate.data.seen import SeenTexts, stored_digest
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
    names: Sequence[str],
    examples: Sequence[Example],
    by: Sequence[str],
    settings: Settings,
    *,
    limit: int = 0,
    seed: int = 0,
) -> list[Run]:
    """All on the same texts: at most `limit` a language, of those that no profile has seen.

    Lengths are in the first profile's tokens, so that a band holds the same texts for all.
    """
    profiles = {name: _loaded(name, settings.max_fpr) for name in names}
    seen = SeenTexts(list(profiles.values()), calibration=True)
    examples = sample(seen.new_among(examples), limit, seed)
    if not examples:
        seen.report(kept=0)
    columns = grouping_columns([example.to_record() for example in examples], by, "Check --by.")

    from calibrate.data.scoring import CachedScoring, report_unscored

    posts = [example.to_post() for example in examples]
    measured = [CachedScoring(profile, settings).measure(posts) for profile in profiles.values()]
    for profile, own in zip(profiles.values(), measured, strict=True):
        report_unscored(own, profile, f"Undecided by {profile.name}")
    # A seen text may come in other markup, which only its measurement sees through.
    digests = ([stored_digest(each.text_digest) for each in own] for own in measured)
    is_new = [seen.admits(*own) for own in zip(*digests, strict=True)]
    examples = list(compress(examples, is_new))
    seen.report(len(examples))
    columns = {name: list(compress(values, is_new)) for name, values in columns.items()}
    names_differ = len({profile.name for profile in profiles.values()}) == len(profiles)
    runs = [
        _run(profile.name if names_differ else name, profile, examples, [*compress(own, is_new)])
        for (name, profile), own in zip(profiles.items(), measured, strict=True)
    ]
    tokens = runs[0].scores.tokens
    return [
        replace(r, scores=replace(r.scores, tokens=tokens), columns=columns, left_out=seen.left_out)
        for r in runs
    ]


def _loaded(name: str, max_fpr: float | None) -> Profile:
    """With the thresholds that the service would use."""
    profile = Profile.load(name)
    advice = f"telescope calibrate DATA --profile {shlex.quote(name)} --out DIR"
    return replace(profile, thresholds=usable_thresholds(profile, max_fpr, advice))


def _run(
    name: str, profile: Profile, examples: Sequence[Example], measurements: Sequence[Measurement]
) -> Run:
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
