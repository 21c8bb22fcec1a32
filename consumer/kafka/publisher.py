"""A producer that returns only when the broker has acknowledged every message."""

import time
from collections.abc import Iterable
from contextlib import suppress

from kafka import KafkaProducer, errors

from consumer.kafka.client_options import client_options
from consumer.kafka.messages import Message
from consumer.settings import ServiceSettings


class Publisher:
    """After any error it is spent: close it, and make another."""

    def __init__(self, settings: ServiceSettings, transactional_id: str | None = None) -> None:
        options = client_options(KafkaProducer, settings)
        self.producer = KafkaProducer(**options, transactional_id=transactional_id)

    def publish(self, messages: Iterable[Message]) -> None:
        """Raises KafkaError. Each send is checked, because `flush` only logs the failures."""
        sends = []
        try:
            for topic, key, value, headers in messages:
                sends.append(self.producer.send(topic, value, key, headers))
            deadline = time.monotonic() + self.producer.config["delivery_timeout_ms"] / 1000
            for send in sends:
                send.get(timeout=max(0, deadline - time.monotonic()))
        except errors.KafkaError as error:
            # One refusal fails the other sends too, with an error that does not say why.
            failures = [error, *(send.exception for send in sends if send.failed())]
            telling = [each for each in failures if type(each) is not errors.KafkaError]
            raise (telling or failures)[0] from None

    def close(self) -> None:
        # `close` alone raises while anything is unsent, and leaves the sender running.
        self.producer._sender.force_close()
        with suppress(errors.KafkaTimeoutError):
            self.producer.close(timeout=1)
