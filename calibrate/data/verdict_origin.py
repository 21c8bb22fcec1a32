"""Tells whether a profile's models gave the scores in a file of verdicts."""

from collections.abc import Sequence

import numpy as np

from calibrate.data.verdict_columns import VerdictColumns
from telescope.profiles.profile import Profile, built_in_names

_VERDICTS_TO_CHECK = 50
_ROUNDING = 1e-3  # of `evidence`


def origin_of(verdicts: VerdictColumns, profiles: Sequence[Profile]) -> Profile | None:
    """Of verdicts that name one profile: one of `profiles`, or the built-in one of that name."""
    name = verdicts.profile[0].rpartition("@")[0]
    built_in = [Profile.load(name)] if name in built_in_names() else []
    return next((each for each in [*profiles, *built_in] if _gave(each, verdicts)), None)


def _gave(profile: Profile, verdicts: VerdictColumns) -> bool:
    """A folder may have been renamed. `max_fpr` changes the id, but not a score's evidence."""
    table = profile.thresholds
    if table is None or table.fingerprint != profile.fingerprint:
        return False
    digests = {profile.id(table, cascade).rpartition("@")[2] for cascade in (False, True)}
    if verdicts.profile[0].rpartition("@")[2] in digests:
        return True
    rows = np.flatnonzero(np.isfinite(verdicts.evidence))[:_VERDICTS_TO_CHECK]
    agreeing = 0
    for row in rows:
        band = table.band(verdicts.language[row], int(verdicts.tokens[row]))
        evidence = band.evidence(verdicts.score[row]) if band else None
        agreeing += evidence is not None and abs(evidence - verdicts.evidence[row]) < _ROUNDING
    return bool(agreeing > len(rows) / 2)  # a lower rate may have joined some bands
