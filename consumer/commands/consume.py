"""`telescope consume`."""

import shlex

from consumer.settings import ServiceSettings
from telescope.cli.options import ProfileOption
from telescope.detector import Detector
from telescope.errors import UserError
from telescope.monitor import Monitor
from telescope.profiles.profile import Profile


def consume(profile: ProfileOption = None) -> None:
    """Run the service: judge the posts in a Kafka topic, and publish the verdicts.

    It is configured by the TELESCOPE_* variables, which docs/operations.md lists.
    """
    from consumer.service.process import serve

    serve(ServiceSettings.load(profile=profile), load_detector)


def load_detector(settings: ServiceSettings, monitor: Monitor) -> Detector:
    """Refuses a profile under which the topic would be drained and nothing published."""
    if "undecided" not in settings.publish and Profile.load(settings.profile).thresholds is None:
        raise UserError(
            f"{settings.profile} has no thresholds, so no post could be flagged. Run: telescope"
            f" calibrate DATA --profile {shlex.quote(settings.profile)} --out DIR, or set"
            " TELESCOPE_PUBLISH=all to collect its ratios."
        )
    return Detector.from_settings(settings, monitor)
