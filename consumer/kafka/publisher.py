"""A producer that returns only when the broker has acknowledged every message."""

import threading
import time
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

from kafka import ConsumerGroupMetadata, KafkaProducer, OffsetAndMetadata, TopicPartition, errors

from consumer.kafka.client_options import option_value
from consumer.kafka.connecting import connect
from consumer.kafka.messages import Message
from consumer.kafka.topics import TopicFacts
from consumer.settings import KafkaSettings


class Publisher:
    """After any error it cannot be used again: close it, and make another."""

    def __init__(
        self,
        settings: KafkaSettings,
        transactional_id: str | None = None,
        *,
        topics: Iterable[TopicFacts] = (),
        timeout_seconds: float | None = None,
    ) -> None:
        """Its batches fit each of `topics`. `timeout_seconds` limits a call, and a transaction."""
        # The broker applies max.message.bytes to a whole batch.
        limits = [option_value("batch_size", settings), *(t.max_record_bytes for t in topics)]
        options = {"transactional_id": transactional_id, "batch_size": min(limits)}
        if timeout_seconds and transactional_id:
            options["transaction_timeout_ms"] = round(1000 * timeout_seconds)
        self.producer = connect(KafkaProducer, settings, **options)
        self._seconds = timeout_seconds or self.producer.config["delivery_timeout_ms"] / 1000

    def publish(self, messages: Iterable[Message]) -> None:
        """Raises KafkaError. Each send is checked, because `flush` only logs the failures."""
        sends = []
        try:
            for topic, key, value, headers in messages:
                sends.append(self.producer.send(topic, value, key, headers))
            deadline = time.monotonic() + self._seconds
            for send in sends:
                self._wait_for(send, deadline)
        except errors.KafkaError as error:
            # One refusal fails the other sends too, with an error that does not say why.
            failures = [error, *(send.exception for send in sends if send.failed())]
            telling = [each for each in failures if type(each) is not errors.KafkaError]
            raise (telling or failures)[0] from None

    def add_offsets(
        self,
        offsets: Mapping[TopicPartition, OffsetAndMetadata],
        membership: ConsumerGroupMetadata | None,
    ) -> None:
        """To the open transaction."""
        self._call_with_deadline(self.producer.send_offsets_to_transaction, offsets, membership)

    def commit_transaction(self) -> None:
        self._call_with_deadline(self.producer.commit_transaction)

    def close(self) -> None:
        drop_unsent(self.producer)
        with suppress(errors.KafkaTimeoutError):
            self.producer.close(timeout=1)

    def _wait_for(self, send: Any, deadline: float) -> None:
        try:
            send.get(timeout=max(0, deadline - time.monotonic()))
        except errors.KafkaTimeoutError:
            message = f"Kafka did not acknowledge every message in {self._seconds:g} seconds."
            raise errors.KafkaTimeoutError(message) from None

    def _call_with_deadline(self, call: Callable[..., None], *arguments: Any) -> None:
        """The client's transaction calls wait for ever for a coordinator that has stopped."""
        done: Future[None] = Future()

        def run() -> None:
            try:
                call(*arguments)
                done.set_result(None)
            except Exception as error:
                done.set_exception(error)

        # Not a pool's thread: the interpreter would wait for that one at exit.
        threading.Thread(target=run, name="transaction", daemon=True).start()
        try:
            done.result(self._seconds)
        except TimeoutError:
            message = f"The transaction coordinator did not answer in {self._seconds:g} seconds."
            raise errors.KafkaTimeoutError(message) from None


def drop_unsent(producer: KafkaProducer) -> bool:
    """Stops the sender, which `close` leaves running while anything is unsent.

    The client has no public way to do so. Returns False if the private one has gone: unsent
    messages are then tried until their delivery timeout.
    """
    try:
        producer._sender.force_close()
    except AttributeError:
        return False
    return True
