"""`telescope consume`."""

from consumer.settings import ServiceSettings
from telescope.commands.options import ProfileOption


def consume(profile: ProfileOption = None) -> None:
    """Run the service: judge the posts in a Kafka topic, and publish the verdicts.

    It is configured by the TELESCOPE_* variables, which docs/operations.md lists.
    """
    from consumer.process import serve
    from telescope import Detector

    serve(ServiceSettings.load(profile=profile), Detector.from_settings)
