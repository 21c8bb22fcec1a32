"""`telescope consume`."""

import inspect
import shlex
from functools import partial

from consumer.settings import ServiceSettings
from telescope.cli.options import ProfileOption
from telescope.detector import Detector
from telescope.errors import UserError
from telescope.monitor import Monitor
from telescope.profiles.profile import Profile


def consume(profile: ProfileOption = None) -> None:
    """Run the service: judge the posts in a Kafka topic, and publish the verdicts.

    It reads these settings from the environment or from .env, each prefixed TELESCOPE_.
    docs/operations.md explains them.
    """
    from consumer.service.assembly import run_service

    settings = ServiceSettings.load(profile=profile)
    run_service(settings, partial(load_detector, settings))


def _settings_help() -> str:
    """A line for each setting, with its default. The \\b keeps the lines from being rewrapped."""
    defaults = ServiceSettings.model_construct().model_dump(mode="json", exclude={"cache_dir"})
    lines = []
    for name, value in sorted(defaults.items()):
        shown = (
            ",".join(sorted(value)) if isinstance(value, list) else "" if value is None else value
        )
        line = f"{name}__<option>" if isinstance(value, dict) else name
        lines.append(line.upper() if shown in ("", {}) else f"{line.upper()}={str(shown).lower()}")
    return "\b\n" + "\n".join(lines)


consume.__doc__ = f"{inspect.getdoc(consume)}\n\n{_settings_help()}"


def load_detector(settings: ServiceSettings, monitor: Monitor) -> Detector:
    """Refuses a profile under which the topic would be drained and nothing published."""
    publishes_ratios = settings.publish & {"undecided", "uncalibrated"}
    if not publishes_ratios and Profile.load(settings.profile).thresholds is None:
        raise UserError(
            f"{settings.profile} has no thresholds, so no post could be flagged. Run: telescope"
            f" calibrate DATA --profile {shlex.quote(settings.profile)} --out DIR, or set"
            " TELESCOPE_PUBLISH=all to collect its ratios."
        )
    return Detector.from_settings(settings, monitor)
