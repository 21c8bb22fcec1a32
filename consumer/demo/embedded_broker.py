"""librdkafka's mock cluster, on loopback. It keeps about 5 MB a partition, in memory."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from confluent_kafka import Producer

# The newest protocol that both kafka-python and the mock cluster speak.
API_VERSION = "2.1"


@contextmanager
def embedded_broker(topics: Sequence[str]) -> Iterator[str]:
    """Yields its address."""
    # The cluster lives as long as this producer, which confluent-kafka 2.12 has no way to close.
    owner = Producer({"test.mock.num.brokers": 1, "log_level": 3})
    for topic in topics:
        owner.list_topics(topic, timeout=30)  # asking for a topic creates it
    [broker] = owner.list_topics(timeout=30).brokers.values()
    yield f"{broker.host}:{broker.port}"
