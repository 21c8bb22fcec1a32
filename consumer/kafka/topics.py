"""Asks the cluster whether topics exist, and how large a record each takes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from kafka import KafkaAdminClient, TopicPartition, errors
from kafka.admin import ConfigResource

from consumer.kafka.client_options import option_value
from consumer.kafka.connecting import connect
from consumer.settings import KafkaSettings
from telescope.errors import UserError


@dataclass(frozen=True)
class TopicFacts:
    name: str
    partitions: list[TopicPartition]
    max_record_bytes: int


class Topics:
    def __init__(self, settings: KafkaSettings) -> None:
        self._own_limit: int = option_value("max_request_size", settings)
        # With a pinned version the client cannot tell what a broker offers, and some hang up.
        self._asks_limits = option_value("api_version", settings) is None
        self._admin = connect(KafkaAdminClient, settings)

    def describe(self, names: Sequence[str]) -> dict[str, TopicFacts]:
        """Raises UserError for a topic that is missing, and KafkaError for anything else."""
        names = list(dict.fromkeys(names))
        partitions = {
            each["name"]: _partitions(each) for each in self._admin.describe_topics(names)
        }
        limits = self._size_limits(names) if self._asks_limits else {}
        return {
            name: TopicFacts(name, partitions[name], limits.get(name, self._own_limit))
            for name in names
        }

    def close(self) -> None:
        self._admin.close()

    def _size_limits(self, names: Sequence[str]) -> dict[str, int]:
        """Leaves out the topics whose configuration this login or this broker does not give."""
        setting = "max.message.bytes"
        resources = [ConfigResource("topic", name, [setting]) for name in names]
        try:
            described = self._admin.describe_configs(resources, config_filter="all")["topic"]
        except errors.IncompatibleBrokerVersion:
            return {}
        return {
            name: min(self._own_limit, int(found[setting]["value"]))
            for name, found in described.items()
            if found
        }


def missing_topic(name: str) -> UserError:
    return UserError(
        f"The topic {name} does not exist. Correct its name, or create it:"
        f" kafka-topics.sh --create --topic {name} --bootstrap-server HOST:PORT"
    )


def _partitions(topic: dict[str, Any]) -> list[TopicPartition]:
    name, error = topic["name"], errors.for_code(topic["error_code"])
    if error is errors.UnknownTopicOrPartitionError:
        raise missing_topic(name)
    if error is not errors.NoError:
        raise error(name)
    return sorted(TopicPartition(name, each["partition_index"]) for each in topic["partitions"])
