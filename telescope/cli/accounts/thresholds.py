"""Chooses the account thresholds for a file of verdicts."""

from collections.abc import Collection

from telescope.accounts.in_memory import account_thresholds
from telescope.accounts.score import CAUTIOUS
from telescope.cli.terminal import note
from telescope.profiles.profile import Profile, built_in_names
from telescope.profiles.thresholds import AccountThresholds
from telescope.settings import Settings


def named_thresholds(profile: str | None) -> AccountThresholds | None:
    """Those of --profile or TELESCOPE_PROFILE, which always win. None if neither is given."""
    settings = Settings.load(profile=profile)
    named = "profile" in settings.model_fields_set
    return account_thresholds(Profile.load(settings.profile)) if named else None


def thresholds_for(profile_ids: Collection[str]) -> AccountThresholds:
    """Those of the built-in profile that gave the verdicts, or else the cautious ones.

    A name is not enough: a folder, or another release's profile, may be called `default` too.
    """
    for name in {each.rpartition("@")[0] for each in profile_ids}.intersection(built_in_names()):
        profile = Profile.load(name)
        own = {profile.id(profile.thresholds, cascade) for cascade in (False, True)}
        if own.issuperset(profile_ids):
            return account_thresholds(profile)
    first, *others = sorted(profile_ids) or ["no profile"]
    cause = f"several profiles ({first}, {others[0]})" if others else f"{first}, not a built-in one"
    note(
        f"The verdicts are by {cause}, so the cautious account thresholds are used."
        " Give --profile to use a profile's own."
    )
    return CAUTIOUS
