"""Asks the broker for end offsets, to learn the lag and whether the broker is there."""

import threading
from contextlib import suppress

import structlog
from kafka import TopicPartition, errors

from consumer.kafka.client_errors import forget_connection_errors, unreachable
from consumer.kafka.polling import OFFSETS_TIMEOUT_MS, consumer_outside_group
from consumer.kafka.topics import missing_topic
from consumer.observability.health import Health
from consumer.service.intake import Intake
from consumer.service.metrics import Metrics
from consumer.settings import ServiceSettings

log = structlog.get_logger()

PROBE_SECONDS = 2


class BrokerProbe(threading.Thread):
    """Has a client of its own, because the group's learns nothing of a paused partition."""

    def __init__(
        self,
        settings: ServiceSettings,
        inputs: list[TopicPartition],
        intake: Intake,
        health: Health,
        metrics: Metrics,
    ) -> None:
        super().__init__(name="broker-probe", daemon=True)
        self._settings = settings
        self._inputs = inputs
        self._intake = intake
        self._health = health
        self._metrics = metrics
        self._reported: set[TopicPartition] = set()
        self._closing = threading.Event()
        self._client = consumer_outside_group(settings)
        health.probed_broker(reached=True)

    def run(self) -> None:
        with self._client:
            self._probe()
            while not self._closing.wait(PROBE_SECONDS):
                self._probe()

    def close(self) -> None:
        self._closing.set()

    def _probe(self) -> None:
        committed = self._intake.committed
        try:
            ends = self._client.end_offsets(list(committed) or self._inputs, OFFSETS_TIMEOUT_MS)
        except errors.KafkaError as error:
            if self._health.broker_reached:
                self._report(error)
            self._health.probed_broker(reached=False)
            return
        if not self._health.broker_reached:
            log.info("broker_reached")
        forget_connection_errors()
        self._health.probed_broker(reached=True)
        for partition, offset in committed.items():
            self._metrics.lag.labels(*partition).set(max(0, ends[partition] - offset))
        for partition in self._reported - committed.keys():
            self._metrics.lag.remove(*partition)
        self._reported = set(committed)

    def _report(self, error: errors.KafkaError) -> None:
        """A deleted topic times out just as a broker that is down does."""
        with suppress(errors.KafkaError):
            for topic in self._settings.input_topic:
                if self._is_missing(topic):
                    log.error("input_topic_missing", advice=str(missing_topic(topic)))
                    return
        log.error("broker_unreachable", error=str(error), advice=str(unreachable(self._settings)))

    def _is_missing(self, topic: str) -> bool:
        try:
            return not self._client.partitions_for_topic(topic)
        except errors.UnknownTopicOrPartitionError as error:
            # It first waits for any refresh that is under way, and raises that one's error.
            return topic in error.args
