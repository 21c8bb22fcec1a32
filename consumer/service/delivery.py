"""Publishes a window's messages, and only then commits its offsets."""

import time
import uuid
from collections.abc import Sequence

from kafka.errors import CommitFailedError, KafkaError, RebalanceInProgressError

from consumer.kafka.client_options import option_value
from consumer.kafka.commits import to_commit
from consumer.kafka.messages import Message
from consumer.kafka.publisher import Publisher
from consumer.kafka.topics import Topics
from consumer.service.back_pressure import BackPressure
from consumer.service.intake import Intake
from consumer.service.window import Window
from consumer.settings import ServiceSettings
from consumer.windows.routing import Outputs
from telescope.errors import UserError


class Delivery:
    def __init__(self, settings: ServiceSettings, intake: Intake, topics: Topics) -> None:
        self._settings = settings
        self._intake = intake
        self._topics = topics
        self._publisher: Publisher | None = None
        self.outputs = Outputs()  # known once connected
        # Instances are fenced by their group membership, so the id need only be unique.
        exactly_once = settings.delivery == "exactly-once"
        self._transactional_id = f"{settings.group_id}-{uuid.uuid4()}" if exactly_once else None
        timeout = "transaction_timeout_ms" if exactly_once else "request_timeout_ms"
        # Outside a transaction there is time for the producer to send a request twice.
        seconds = option_value(timeout, settings) / 1000 * (1 if exactly_once else 2)
        self.back_pressure = BackPressure(settings.window_size, seconds)

    def connect(self) -> Publisher:
        """Quick when already connected. Connecting ends any transaction left open before."""
        if self._publisher is None:
            settings = self._settings
            found = self._topics.describe(settings.output_topics)
            self.outputs = Outputs(
                verdicts=found[settings.output_topic],
                evidence=found.get(settings.evidence_topic or ""),
                dead_letters=found[settings.dead_letter_topic],
            )
            self._publisher = Publisher(
                settings,
                self._transactional_id,
                topics=found.values(),
                timeout_seconds=self.back_pressure.timeout_seconds,
            )
            try:
                self._start_transactions(self._publisher)
            except KafkaError:
                self.disconnect()
                raise
        return self._publisher

    def disconnect(self) -> None:
        if self._publisher is not None:
            self._publisher.close()
            self._publisher = None

    def deliver(self, window: Window, messages: Sequence[Message], metadata: str = "") -> None:
        """Blocks. If it raises KafkaError, the window may or may not have been committed."""
        publisher, started = self.connect(), time.monotonic()
        try:
            if self._transactional_id:
                publisher.producer.begin_transaction()
                publisher.publish(messages)
                publisher.add_offsets(to_commit(window.offsets, metadata), window.lease.membership)
                publisher.commit_transaction()
            else:
                publisher.publish(messages)
                self._intake.commit(window.offsets, metadata)
        except KafkaError as error:
            if not isinstance(error, CommitFailedError | RebalanceInProgressError):
                self.back_pressure.failed(window.size)
            raise
        self.back_pressure.delivered(window.size, time.monotonic() - started)
        self._intake.note_committed(window.offsets)

    def _start_transactions(self, publisher: Publisher) -> None:
        if self._transactional_id:
            if publisher.producer.config["api_version"] < (2, 5):
                raise UserError(
                    "Kafka before 2.5 cannot fence a stalled instance."
                    " Upgrade it, or set TELESCOPE_DELIVERY=at-least-once."
                )
            publisher.producer.init_transactions()
