"""Chooses the account thresholds for a file of verdicts."""

from collections.abc import Collection

from telescope.accounts.in_memory import account_thresholds
from telescope.accounts.score import CAUTIOUS
from telescope.cli.terminal import note
from telescope.profiles.profile import Profile, built_in_that_gave
from telescope.profiles.thresholds import AccountThresholds
from telescope.settings import Settings


def named_profile(profile: str | None) -> Profile | None:
    """That of --profile or TELESCOPE_PROFILE, which always wins. None if neither is given."""
    settings = Settings.load(profile=profile)
    return Profile.load(settings.profile) if "profile" in settings.model_fields_set else None


def named_thresholds(profile: str | None) -> AccountThresholds | None:
    named = named_profile(profile)
    return account_thresholds(named) if named else None


def thresholds_for(profile_ids: Collection[str]) -> AccountThresholds:
    """Those of the built-in profile that gave the verdicts, or else the cautious ones."""
    if profile := built_in_that_gave(profile_ids):
        return account_thresholds(profile)
    note_cautious(profile_ids, "account")
    return CAUTIOUS


def note_cautious(profile_ids: Collection[str], kind: str) -> None:
    first, *others = sorted(profile_ids) or ["no profile"]
    cause = f"several profiles ({first}, {others[0]})" if others else f"{first}, not a built-in one"
    note(
        f"The verdicts are by {cause}, so the cautious {kind} thresholds are used."
        " Give --profile to use a profile's own."
    )
