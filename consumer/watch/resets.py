"""Clears or erases an author through the evidence topic, so that no state folder holds it alone."""

from collections.abc import Sequence
from contextlib import closing

from consumer.kafka.client_errors import explained
from consumer.kafka.messages import Message
from consumer.kafka.publisher import Publisher
from consumer.kafka.topics import Topics
from consumer.watch.settings import WatchSettings
from telescope.accounts import AccountReset


def send_resets(settings: WatchSettings, resets: Sequence[AccountReset]) -> None:
    """Returns when the broker has acknowledged them."""
    topic = settings.watched_topic
    with explained(settings), closing(Topics(settings)) as cluster:
        cluster.describe([topic])
        with closing(Publisher(settings)) as publisher:
            publisher.publish(
                Message(topic, each.key, each.to_json().encode(), []) for each in resets
            )
