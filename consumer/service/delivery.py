"""Publishes a window's verdicts and dead letters, and only then commits its offsets."""

import uuid
from collections.abc import Iterator, Sequence

from consumer.kafka.commits import to_commit
from consumer.kafka.messages import Message, message_for
from consumer.kafka.publisher import Publisher
from consumer.kafka.topics import TopicFacts, Topics
from consumer.records.dead_letter import DeadLetter
from consumer.records.reader import Outcome
from consumer.service.intake import Intake
from consumer.service.window import Window
from consumer.settings import ServiceSettings
from telescope.errors import UserError
from telescope.verdict import Verdict


class Delivery:
    def __init__(self, settings: ServiceSettings, intake: Intake, topics: Topics) -> None:
        self._settings = settings
        self._intake = intake
        self._topics = topics
        self._publisher: Publisher | None = None
        self._outputs: dict[str, TopicFacts] = {}
        # Instances are fenced by their group membership, so the id need only be unique.
        exactly_once = settings.delivery == "exactly-once"
        self._transactional_id = f"{settings.group_id}-{uuid.uuid4()}" if exactly_once else None

    def connect(self) -> Publisher:
        """Quick when already connected. Connecting ends any transaction left open before."""
        if self._publisher is None:
            outputs = [self._settings.output_topic, self._settings.dead_letter_topic]
            self._outputs = self._topics.describe(outputs)
            self._publisher = Publisher(self._settings, self._transactional_id)
            if self._transactional_id:
                if self._publisher.producer.config["api_version"] < (2, 5):
                    raise UserError(
                        "Kafka before 2.5 cannot fence a stalled instance."
                        " Upgrade it, or set TELESCOPE_DELIVERY=at-least-once."
                    )
                self._publisher.producer.init_transactions()
        return self._publisher

    def disconnect(self) -> None:
        if self._publisher is not None:
            self._publisher.close()
            self._publisher = None

    def deliver(self, window: Window, outcomes: Sequence[Outcome]) -> None:
        """Blocks. If it raises KafkaError, the window may or may not have been committed."""
        publisher = self.connect()
        messages = list(self._messages(outcomes))
        if self._transactional_id:
            producer = publisher.producer
            producer.begin_transaction()
            publisher.publish(messages)
            producer.send_offsets_to_transaction(to_commit(window.offsets), window.lease.membership)
            producer.commit_transaction()
        else:
            publisher.publish(messages)
            self._intake.commit(window.offsets)
        self._intake.note_committed(window.offsets)

    def _messages(self, outcomes: Sequence[Outcome]) -> Iterator[Message]:
        settings = self._settings
        for outcome in outcomes:
            match outcome.result:
                case DeadLetter():
                    yield message_for(outcome, self._outputs[settings.dead_letter_topic])
                case Verdict(label=label) if label in settings.publish:
                    yield message_for(outcome, self._outputs[settings.output_topic])
                case None if settings.forward_tombstones and outcome.record.key is not None:
                    yield message_for(outcome, self._outputs[settings.output_topic])
