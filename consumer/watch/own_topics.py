"""The topics that `watch` makes for itself. None keeps an erased name for much over a day."""

from typing import Any

import structlog
from confluent_kafka import KafkaException
from confluent_kafka.admin import AlterConfigOpType, ConfigEntry, ConfigResource
from quixstreams.models import Topic, TopicConfig, TopicManager

from consumer.watch.store import PURGE_SECONDS
from telescope.accounts.entry import DAY_MS

log = structlog.get_logger()

_REPARTITION = {
    "cleanup.policy": "delete",
    "retention.ms": str(DAY_MS),
    "retention.bytes": "-1",
    "segment.ms": str(PURGE_SECONDS * 1000),
}
_CHANGELOG = {"max.compaction.lag.ms": str(DAY_MS)}


class OwnTopics(TopicManager):
    """Quix Streams would give them the evidence topic's retention, and no deadline to compact."""

    def repartition_topic(
        self, operation: str, stream_id: str, config: TopicConfig, *formats: Any, **named: Any
    ) -> Topic:
        config.extra_config.update(_REPARTITION)
        topic = super().repartition_topic(operation, stream_id, config, *formats, **named)
        return self._configured(topic, _REPARTITION)

    def changelog_topic(self, stream_id: str | None, store_name: str, config: TopicConfig) -> Topic:
        config.extra_config.update(_CHANGELOG)
        return self._configured(super().changelog_topic(stream_id, store_name, config), _CHANGELOG)

    def _configured(self, topic: Topic, wanted: dict[str, str]) -> Topic:
        """For a topic that an earlier release made. A limit that is already shorter stays."""
        found = self._fetch_topic(topic).broker_config.extra_config
        changes = {name: to for name, to in wanted.items() if not _is_within(found.get(name), to)}
        if not changes:
            return topic
        entries = [
            ConfigEntry(name, to, incremental_operation=AlterConfigOpType.SET)
            for name, to in changes.items()
        ]
        resource = ConfigResource("topic", topic.name, incremental_configs=entries)
        try:
            self._admin.admin_client.incremental_alter_configs([resource])[resource].result()
        except KafkaException as error:
            settings = ",".join(f"{name}={to}" for name, to in changes.items())
            log.error(
                "retention_not_set",
                error=error.args[0].str(),
                advice="Erased names stay in this topic until you run: kafka-configs.sh --alter"
                f" --topic {topic.name} --add-config {settings} --bootstrap-server HOST:PORT",
            )
        return topic


def _is_within(found: str | None, wanted: str) -> bool:
    both_limits = found is not None and found.isdigit() and wanted.isdigit()
    return found == wanted or (both_limits and int(found or 0) <= int(wanted))
