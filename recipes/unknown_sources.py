"""Allows for this: people's text looks more generated when its source was never trained on.

The n-grams learn each source's own words. So the texts that set thresholds are scored with n-grams
that were fitted without their source.
"""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace

from calibrate.data.examples import seeded_share
from calibrate.data.scoring import CachedScoring
from calibrate.training.combiner import NGRAMS
from calibrate.training.excerpts import Excerpt
from calibrate.training.ngrams import ngrams_part
from calibrate.training.run import TrainingRun
from recipes.open_data import Row, origin, post_of
from telescope.profiles.profile import Profile
from telescope.profiles.spec import PartSpec
from telescope.profiles.thresholds import AccountThresholds
from telescope.scoring.measurement import Measurement
from telescope.settings import Settings

_FOLDS = 6
# The mean and the deviation of the mean evidence of the 14 human validation sources.
_SOURCES_MEAN, _BETWEEN_SOURCES = 0.09, 0.39


def widened(people: AccountThresholds) -> AccountThresholds:
    """The fitted people come from a few sources, and a new one adds an offset of its own."""
    mean, between = people.mean + _SOURCES_MEAN, math.hypot(people.between, _BETWEEN_SOURCES)
    return people.model_copy(update={"mean": round(mean, 3), "between": round(between, 3)})


def ngrams_without(
    sources: Collection[str], excerpts: Sequence[Excerpt], run: TrainingRun
) -> dict[str, PartSpec]:
    """For each of the sources, n-grams that read neither it nor the others of its fold."""
    order = sorted(sources, key=lambda source: seeded_share(0, source, source))
    parts = {}
    for fold in (order[first::_FOLDS] for first in range(min(_FOLDS, len(order)))):
        part = ngrams_part([each for each in excerpts if each.source not in fold], run)
        parts |= dict.fromkeys(fold, part)
    return parts


def measured_as_unknown(
    profile: Profile, ngrams: dict[str, PartSpec], rows: Sequence[Row]
) -> list[Measurement]:
    """`ngrams` are those of `ngrams_without`. Any other source is read with the profile's own."""
    [scorer] = profile.spec.scorers
    own = scorer.named_parts[NGRAMS]
    readers = [ngrams.get(origin(row), own) for row in rows]
    found = {}
    for reader in dict.fromkeys(readers):
        parts = [reader if part == own else part for part in scorer.parts]
        scorers = [scorer.model_copy(update={"parts": parts})]
        changed = replace(profile, spec=profile.spec.model_copy(update={"scorers": scorers}))
        scoring = CachedScoring(changed, Settings.load())
        places = [at for at, each in enumerate(readers) if each == reader]
        measured = scoring.measure([post_of(rows[at]) for at in places])
        found |= dict(zip(places, measured, strict=True))
    return [found[at] for at in range(len(rows))]
